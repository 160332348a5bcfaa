//! Keeps names and messages from being read as markup. HTML and SVG are escaped by their
//! templates, after [`plain`].

/// One line with no control characters, which a terminal would obey and XML forbids, and no
/// overrides of the writing direction, which would reorder the text that follows.
pub fn plain(text: &str) -> String {
    let replace = |character: char| match character {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// Text for GitHub's Markdown, in a paragraph, a heading, a table cell or an image's description.
pub fn markdown(text: &str) -> String {
    let text = plain(text);
    let text = text.trim();
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::with_capacity(text.len());
    for (place, character) in text.char_indices() {
        let (before, rest) = text.split_at(place);
        let starts_a_list = match character {
            '-' | '+' => place == 0,
            '.' | ')' => place == leading_digits && rest[1..].starts_with(' '),
            _ => false,
        };
        let makes_a_link = rest.starts_with("://") || (character == '.' && before.ends_with("www"));
        if starts_a_list || makes_a_link || "\\`*_[]<>|&#~$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        if character == '@' {
            // No escape keeps an address or a mention from becoming a link, but a break does.
            escaped += "<!-- -->";
        }
    }
    escaped
}

/// Text for LaTeX in any font encoding. A character that pdfLaTeX may not know is written as its
/// code point, since one unknown character stops the whole document.
pub fn latex(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let text = plain(text);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // After `\\` or a rule, a bare bracket or star would be read as an argument.
            '[' | ']' | '*' => escaped.extend(['{', character, '}']),
            // Ligatures would join these.
            '-' if characters.peek() == Some(&'-') => escaped += "-{}",
            '`' => escaped += r"\`{}",
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '"' => escaped += r#"\texttt{\char34}"#,
            'µ' => escaped += r"$\mu$",
            '×' => escaped += r"$\times$",
            '–' => escaped += "--",
            '—' => escaped += "---",
            'À'..='ÿ' if !"ÐÞðþ".contains(character) => escaped.push(character),
            _ if character.is_ascii() => escaped.push(character),
            _ => escaped += &format!("{{[}}U+{:04X}{{]}}", u32::from(character)),
        }
    }
    escaped
}

/// A CSV field that a spreadsheet will not run as a formula.
pub fn spreadsheet(text: &str) -> String {
    let text = plain(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// JSON that cannot end or confuse the `<script>` element that holds it.
pub fn script(json: &str) -> String {
    json.replace('<', r"\u003c")
}

/// A short, portable part of a file name.
pub fn slug(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(60);
    slug.to_ascii_lowercase()
}
