//! Named data sets, and downloads from a server on this machine.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use logitlab_data::catalogue::{self, Entry};
use logitlab_data::{DataOptions, Source, load};

use crate::file;

/// The SHA-256 of `abc`, from FIPS 180.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// An entry whose address answers once with each response, and then no more.
fn served(responses: &'static [&'static str]) -> Entry {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Some(format!("http://{}/published", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for (response, stream) in responses.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {response}").unwrap();
        }
    });
    let (name, file, sha256) = ("toy".into(), "toy.svm".into(), vec![ABC.into()]);
    Entry {
        name,
        file,
        about: String::new(),
        credit: String::new(),
        address,
        address_tried: true,
        sha256,
    }
}

#[test]
fn a_download_is_kept_only_if_it_is_whole_and_right() {
    let entry = served(&[
        "404 Not Found\r\nContent-Length: 0\r\n\r\n",
        "200 OK\r\nContent-Length: 3\r\n\r\nab",
        "200 OK\r\nContent-Length: 3\r\n\r\nabd",
        "200 OK\r\nContent-Length: 3\r\n\r\nabc",
    ]);
    let cache = tempfile::tempdir().unwrap();
    for mention in ["404", "could not download", "checksum"] {
        let message = entry.fetch(None, cache.path()).unwrap_err().to_string();
        assert!(message.contains(mention), "{message}");
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
    }
    // The second time, the server has gone.
    for _ in 0..2 {
        assert_eq!(fs::read(entry.fetch(None, cache.path()).unwrap()).unwrap(), b"abc");
    }
}

#[test]
fn a_copy_in_the_folder_is_checked_and_used() {
    let entry = Entry { address: None, ..served(&[]) };
    let (folder, source) = file("toy.svm.zst", zstd::encode_all(&b"abc"[..], 1).unwrap());
    assert_eq!(source.checksum().unwrap(), ABC);
    assert_eq!(Source::File(entry.fetch(Some(folder.path()), folder.path()).unwrap()), source);
    assert!(entry.fetch(None, folder.path()).unwrap_err().to_string().contains("LOGITLAB_DATA"));
    fs::write(folder.path().join("toy.svm"), "abd").unwrap();
    assert!(
        entry
            .fetch(Some(folder.path()), folder.path())
            .unwrap_err()
            .to_string()
            .contains("checksum")
    );
}

#[test]
fn each_entry_is_built_in_with_its_stated_size_or_has_a_checksum() {
    for entry in catalogue::entries() {
        if catalogue::bundled(&entry.name).is_none() {
            assert!(!entry.sha256.is_empty() && entry.sha256.iter().all(|sum| sum.len() == 64));
            continue;
        }
        let loaded =
            load(&Source::resolve(&entry.name, "").unwrap(), &DataOptions::default()).unwrap();
        let (schema, n_rows) = (&loaded.schema, loaded.dataset.labels().len());
        let size = format!("; {n_rows} × {} {} classes", schema.n_features(), schema.classes.len());
        assert!(entry.about.replace(',', "").ends_with(&size), "{}: {size}", entry.name);
    }
    assert!(Source::resolve("irus", "").unwrap_err().to_string().contains("`iris`"));
}
