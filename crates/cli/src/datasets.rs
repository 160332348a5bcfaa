//! `logitlab datasets`: the catalogue.

use std::io::Write;

use logitlab_data::catalogue;

pub fn run() -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    for entry in catalogue::entries() {
        let place = match &entry.address {
            _ if catalogue::bundled(&entry.name).is_some() => "built in".into(),
            Some(address) if entry.address_tried => address.clone(),
            Some(address) => format!("{address} (address not tried)"),
            None => format!("no public address: needs {} in $LOGITLAB_DATA", entry.file),
        };
        writeln!(out, "{}\n  {}\n  {}\n  {place}\n", entry.name, entry.about, entry.credit)?;
    }
    Ok(())
}
