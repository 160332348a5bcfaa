<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="logitlab regress" tests="{{ verdicts.findings.len() }}" failures="{{ verdicts.n_failed() }}" errors="0">
{%- for tier in Tier::ALL %}
  <testsuite name="{{ tier.name() }}" tests="{{ verdicts.count(Some(tier.clone()), None) }}" failures="{{ verdicts.count(Some(tier.clone()), Some(Outcome::Failed)) }}" skipped="{{ verdicts.count(Some(tier.clone()), Some(Outcome::Inconclusive)) }}" errors="0">
  {%- for finding in verdicts.findings if finding.tier.name() == tier.name() %}
    <testcase classname="{{ tier.name() }}.{{ self::plain(finding.key.problem.as_str()) }}" name="{{ self::plain(finding.solver().as_str()) }}">
    {%- match finding.outcome %}
    {%- when Outcome::Failed %}<failure message="{{ self::plain(finding.text.as_str()) }}"/>
    {%- when Outcome::Inconclusive %}<skipped message="{{ self::plain(finding.text.as_str()) }}"/>
    {%- else %}{% if !finding.text.is_empty() %}<system-out>{{ self::plain(finding.text.as_str()) }}</system-out>{% endif %}
    {%- endmatch -%}
    </testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
