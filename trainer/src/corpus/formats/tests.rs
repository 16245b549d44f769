use super::*;

/// Reads files of these names and contents as German and English.
fn open(files: &[(&str, &[u8])], visit: impl FnOnce(CorpusFiles) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut paths = Vec::new();
    for (name, bytes) in files {
        paths.push(folder.path().join(name));
        std::fs::write(folder.path().join(name), bytes)?;
    }
    visit(CorpusFiles::of_files(&paths, &german_to_english())?)
}

fn german_to_english() -> ReadOptions {
    ReadOptions {
        languages: ["de", "en"].into(),
        ..ReadOptions::default()
    }
}

fn read(texts: &[&str]) -> Result<Vec<TextPair>> {
    let mut pairs = Vec::new();
    let files = Vec::from_iter(
        ["a", "b"]
            .into_iter()
            .zip(texts.iter().map(|text| text.as_bytes())),
    );
    open(&files, |input| input.pairs().map(|read| pairs = read))?;
    Ok(pairs)
}

#[test]
fn every_format_gives_the_same_pairs() {
    let due = [
        ["Ja, gern.", "Yes, gladly."],
        ["\"Nein\"; nie & nimmer", "\"No\"; never"],
    ];
    for texts in [
        &[
            "Ja, gern.\n\"Nein\"; nie & nimmer\n",
            "Yes, gladly.\n\"No\"; never",
        ][..],
        &[
            "\u{feff}Ja, gern. \r\n\r\n\"Nein\"; nie & nimmer\r\n\r\n\r\n",
            "Yes, gladly.\n\n\"No\"; never\n",
        ],
        &["Ja, gern.\tYes, gladly.\n\t\n\"Nein\"; nie & nimmer\t\"No\"; never\t\n\n"],
        &[
            "My list\ns1\tJa, gern.\tYes, gladly.\tby Tom\ns2\t\"Nein\"; nie & nimmer\t\"No\"; never\t\n",
        ],
        &[
            "\u{feff}EN\tDE\r\n\"Yes, gladly.\"\t\"Ja, gern.\"\r\nEN\tDE\r\n\"\"\"No\"\"; never\"\t\"\"\"Nein\"\"; nie & nimmer\"",
        ],
        &["My list\t\nMay\t\n\t\nJa, gern.\tYes, gladly.\n\"Nein\"; nie & nimmer\t\"No\"; never"],
        &["\"Ja, gern.\",\"Yes, gladly.\"\n\"\"\"Nein\"\"; nie & nimmer\",\"\"\"No\"\"; never\"\n"],
        &[
            "sep=;\r\nJa, gern.;Yes, gladly.\r\n\"\"\"Nein\"\"; nie & nimmer\";\"\"\"No\"\"; never\"\r\n",
        ],
        &[
            "Sätze;;;\nStand:;Mai;;\n;;;\nNr;English;German;Note\n1;Yes, gladly.;Ja, gern.;\"two\nlines\"\n;;;\n2;\"\"\"No\"\"; never\";\"\"\"Nein\"\"; nie & nimmer\";\n",
        ],
        &[
            "Englisch;Deutsch\nYes, gladly.;Ja, gern.\n\"\"\"No\"\"; never\";\"\"\"Nein\"\"; nie & nimmer\"",
        ],
        &[
            r#"{"id": 1, "translation": {"en": "Yes, gladly.", "de": "Ja, gern."}}

             {"de": "\"Nein\"; nie \u0026 nimmer", "en": "\"No\"; never", "fr": null}"#,
        ],
        &[r#"<?xml version="1.0"?><tmx><body>
             <tu><note>Ignore</note><tuv xml:lang="EN-gb"><seg>Yes, <hi>gladly</hi>.</seg></tuv>
                 <tuv xml:lang="fr"><seg>Oui</seg></tuv>
                 <tuv xml:lang="de-DE"><prop type="x">y</prop><seg><bpt i="1">&lt;a title="<sub>x</sub>"></bpt>Ja<ept i="1">&lt;/a></ept>,<ph/> gern.</seg></tuv></tu>
             <tu><tuv lang="de"><seg>&quot;Nein&#34;; nie &amp; nimmer</seg></tuv><tuv lang="en"><seg><![CDATA["No"; never]]></seg></tuv></tu>
             </body></tmx>"#],
        &[
            "<srcset><doc docid=a><seg id=1>Ja, gern.</seg></doc><doc docid=b><seg id=1>&quot;Nein\"; nie & nimmer</seg></doc></srcset>",
            "<refset><doc docid=b><seg id=1>\"No\"; never</seg></doc>\n<doc docid=a><seg id=1>Yes, gladly.</seg></doc></refset>",
        ],
    ] {
        assert_eq!(
            read(texts).map_err(|error| format!("{error:#}")),
            Ok(due.map(|pair| pair.map(str::to_owned)).into()),
            "{texts:?}"
        );
    }
}

#[test]
fn a_lone_quotation_mark_between_tabs_swallows_no_row() {
    assert_eq!(
        read(&["\"Eins\tOne\nZwei\tTwo\"\n"]).unwrap(),
        [["\"Eins", "One"], ["Zwei", "Two\""]]
    );
}

#[test]
fn decomposed_accents_are_composed() {
    assert_eq!(
        read(&["gru\u{308}n", "cafe\u{301}"]).unwrap(),
        [["grün", "café"]]
    );
}

#[test]
fn rows_know_their_lines() {
    let mut lines = Vec::new();
    let table = b"de,en\r\n\r\n\n\"a\nb\",c\n\n\nd,e\r\nf,g";
    open(&[("a", table)], |input| {
        input.for_each(|row| {
            lines.push(row.line);
            Ok(())
        })?;
        Ok(())
    })
    .unwrap();
    assert_eq!(lines, [4, 8, 9]);
}

#[test]
fn what_cannot_be_read_safely_is_named() {
    let endless = format!("<tmx><tu><tuv xml:lang='de'><seg>{}", "a".repeat(2 << 20));
    for (texts, named) in [
        (&["a\nb\n", "c\n"][..], "has 2 lines"),
        (&["", "\n"], "no sentences"),
        (&["\n"], "no sentences"),
        (&["Eins\rZwei\r", "One\rTwo\r"], "carriage returns"),
        (&["d\0e\0,\0e\0n\0\n\0"], "--encoding utf-16le"),
        (
            &["Nur eine Sprache.\nJa, nur eine.\nWirklich.\n"],
            "not a table",
        ),
        (
            &["fr,en\noui,yes\n"],
            "line 1 is a header: it has \"fr\" and \"en\", but not de",
        ),
        (
            &["de,en\nja,yes\nja, gern,yes\n"],
            "line 3: the row has more cells",
        ),
        (
            &["de,en\nja,yes\n\"ja,yes\nnein,no\n"],
            "line 3: a quotation mark",
        ),
        (
            &["{\"de\": \"a\", \"en\": \"b\"}\n{\"de\": "],
            "line 2: each line must be",
        ),
        (
            &[
                "{\"de\": \"a\", \"en\": \"b\"}\n{\"de\": \"c\", \"en\": \"d\"}\n{\"de\": \"e\", \"en\": [\"f\"]}",
            ],
            "\"en\" is not a string",
        ),
        (
            &["{\"x\": \"a\", \"y\": \"b\"}"],
            "do not name the two languages",
        ),
        (
            &[
                "<tmx><tu><tuv xml:lang='fr'><seg>a</seg></tuv><tuv xml:lang='en'><seg>b</seg></tuv></tu></tmx>",
            ],
            "no unit in de and en",
        ),
        (&["<tmx><body>"], "cut short"),
        (&["<tmx></tu></tmx>"], "as TMX, at unit 1"),
        (&["<tmx/>"], "has no <tu>"),
        (&["<?xml version='1.0'?><xliff/>"], "holds no sentences"),
        (&[&endless], "limit of 1 MiB"),
        (
            &["<srcset><seg id=1>a</seg></srcset>"],
            "holds one language",
        ),
    ] {
        let error = format!("{:#}", read(texts).unwrap_err());
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn a_format_that_is_not_read_is_refused_by_its_bytes_or_its_name() {
    for (name, bytes, named) in [
        ("a", &b"\xfd7zXZ\0\0"[..], "compressed with xz"),
        ("a.tsv", b"\x28\xb5\x2f\xfd\0", "compressed with Zstandard"),
        ("a.tsv", b"\x1f\x8b\x08", "end in .gz"),
        ("a.txt", b"PK\x03\x04", "a zip archive"),
        ("a.DOCX", b"PK\x03\x04", "a Word or OpenDocument text"),
        ("a.XLSX", b"PK\x03\x04", "cannot read the workbook"),
        ("a", b"ARROW1\0\0", "an Arrow file"),
        ("a.sdltm", b"SQLite format 3\0", "a Trados memory"),
        ("a.mo", b"\xde\x12\x04\x95", "msgunfmt"),
        (
            "a.csv",
            b"version https://git-lfs.github.com/spec/v1\n",
            "Git LFS",
        ),
        ("a.csv", b"<!DOCTYPE html>\n<html>", "an HTML page"),
    ] {
        let error = open(&[(name, bytes)], |_| Ok(())).unwrap_err();
        assert!(format!("{error:#}").contains(named), "{name}: {error:#}");
    }
}

/// Reads a file as a glossary from German to English. Its entries are joined as `Hund=dog Tür=door`.
fn glossary(text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let read = read_pairs(&[file.path().to_owned()], &german_to_english());
    let read = read.unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
    assert_eq!(read.warnings, [""; 0], "{text:?}");
    Vec::from_iter(read.pairs.iter().map(|pair| pair.join("="))).join(" ")
}

#[test]
fn a_tiny_glossary_is_read_with_or_without_a_header() {
    for text in [
        "Hund\tdog",
        "Hund,dog\n",
        "Hund;dog\r\nKatze;\r\n",
        "de,en\nHund,dog",
        "English\tGerman\ndog\tHund",
        "source,target\nHund,dog",
        "term;translation;note\nHund;dog;Not for a hot dog.",
        "# Our terms\nHund\tdog\n",
        r#"{"Hund": "dog"}"#,
        r#"[{"en": "dog", "de": "Hund"}]"#,
    ] {
        assert_eq!(glossary(text), "Hund=dog", "{text:?}");
    }
    assert_eq!(
        glossary("dog,Hund,EN,DE\ncat,Katze,EN,DE"),
        "Hund=dog Katze=cat"
    );
}

#[test]
fn a_term_that_could_be_a_heading_or_a_code_is_kept() {
    for entries in [
        "Quelle=source Ziel=target",
        "Kommentar=comment Hund=dog",
        "Deutsch=German Englisch=English",
        "ja=yes nein=no",
        "Hund=dog Katze=cat Kater=cat",
        "Text=text Hund=dog Hund=dog",
        "iPhone=iPhone S3=S3",
        "Rechnung=invoice Kunde=customer Konto=account Beleg=receipt es=it Frist=deadline",
    ] {
        assert_eq!(
            glossary(&entries.replace('=', "\t").replace(' ', "\n")),
            entries
        );
    }
}

#[test]
fn json_records_with_other_keys_are_counted() {
    let text =
        "{\"de\": \"Hund\", \"en\": \"dog\"}\n".repeat(1_000) + r#"{"a": "Tür", "b": "door"}"#;
    open(&[("a", text.as_bytes())], |input| {
        let read = input.read_whole()?;
        assert_eq!(read.pairs.len(), 1_000);
        assert!(
            read.warnings[0].starts_with("1 records of"),
            "{:?}",
            read.warnings
        );
        Ok(())
    })
    .unwrap();
}
