//! Test sets in XML and SGML.

use metrics::test_set::{Format, MAX_BYTES, Order, TestSet, TestSetError, Text, TextRole};

fn parse(text: &str) -> Result<TestSet, TestSetError> {
    TestSet::parse(text, Format::detect("a", text).unwrap())
}

fn lines(texts: Vec<Text>) -> Vec<Vec<String>> {
    texts.into_iter().map(|text| text.lines).collect()
}

const WMT: &str = r#"<?xml version="1.0"?>
<!-- <refset> -->
<dataset id="t"><collection id="news">
  <doc id="a">
    <src lang="en"><p><seg id="1">One</seg><seg id="2">Two</seg></p></src>
    <ref lang="de" translator="A"><p><seg id="1">Eins</seg><seg id="2"/></p></ref>
    <hyp lang="de" system="S"><p><seg id="2">2</seg><seg id="1">1</seg></p></hyp>
  </doc>
  <doc id="suite" testsuite="x">
    <src lang="en"><seg id="1">Trap</seg></src>
    <ref lang="de" translator="A"><seg id="1">Falle</seg></ref>
  </doc>
  <doc id="b">
    <src lang="en"><seg id="1">Three</seg></src>
    <ref lang="de" translator="A"><seg id="1">Drei</seg></ref>
    <ref lang="de" translator="B"><seg id="1"> R&D &amp;
      &#228;<![CDATA[<b>]]> </seg></ref>
    <supplemental><seg id="1">Note</seg></supplemental>
    <hyp lang="de" system="S"><seg id="1">3</seg></hyp>
  </doc>
</collection></dataset>"#;

#[test]
fn a_format_is_known_by_its_first_element() {
    for (name, start, format) in [
        ("a", WMT, Some(Format::Wmt)),
        (
            "a",
            "\n<!DOCTYPE mteval SYSTEM \"x.dtd\">\n<mteval>",
            Some(Format::Mteval),
        ),
        ("a", "<?xml version='1.0'?><tstset>", Some(Format::Mteval)),
        ("a", "<REFSET setid=x>", Some(Format::Sgml)),
        ("a.sgm.gz", "<doc>", Some(Format::Sgml)),
        ("a.xml", "<?xml version='1.0'?><tmx>", None),
        ("a", "The <dataset> tag", None),
        ("a", "<pad> Hello", None),
    ] {
        assert_eq!(Format::detect(name, start), format, "{start}");
    }
}

#[test]
fn wmt_xml_gives_the_segments_that_have_a_reference() {
    let set = parse(WMT).unwrap();
    let mut order = Order::default();
    let references = set.texts(TextRole::Reference, &mut order).unwrap();
    assert_eq!(references[1].name, "B");
    assert_eq!(references[1].language.as_deref(), Some("de"));
    assert_eq!(lines(references), [["Eins", "Drei"], ["", "R&D & ä<b>"]]);
    let mut of = |role| lines(set.texts(role, &mut order).unwrap());
    assert_eq!(of(TextRole::Source), [["One", "Three"]]);
    assert_eq!(of(TextRole::System), [["1", "3"]]);
}

#[test]
fn mteval_sets_are_matched_by_document_and_id() {
    let document =
        |id, text| format!("<doc docid='{id}'><url>u</url><seg id='1'>{text}</seg></doc>");
    let set = |name: &str, documents: &[String]| {
        format!("<{name}>{}</{}>", documents.concat(), &name[..6])
    };
    let file = |sets: &[String]| parse(&format!("<mteval>{}</mteval>", sets.concat())).unwrap();
    let references = file(&[
        set(
            "refset refid='A'",
            &[document("a", "A1"), document("b", "A2")],
        ),
        set(
            "refset refid='B'",
            &[document("b", "B2"), document("a", "B1")],
        ),
    ]);
    let mut order = Order::default();
    let texts = references.texts(TextRole::Reference, &mut order).unwrap();
    assert_eq!(lines(texts), [["A1", "A2"], ["B1", "B2"]]);

    let mut system = |documents: &[String]| {
        let texts = file(&[set("tstset", documents)]).texts(TextRole::System, &mut order);
        texts.map(lines).map_err(|error| error.to_string())
    };
    let unrelated_names = system(&[document("y", "1"), document("x", "2")]);
    assert_eq!(unrelated_names.unwrap(), [["1", "2"]]);
    let missing = system(&[document("a", "1"), document("c", "2")]);
    assert_eq!(missing.unwrap_err(), r#"it lacks segment "1" of "b""#);
    let repeated = system(&[document("a", "1"), document("b", "2"), document("b", "3")]);
    assert_eq!(repeated.unwrap_err(), "it has 3 segments, not 2");
}

#[test]
fn sgml_keeps_its_entities_until_asked() {
    let mut set = parse("<srcset srclang=en><seg>a < b &amp; R&D</seg></srcset>").unwrap();
    let text = |set: &TestSet| {
        lines(
            set.texts(TextRole::Reference, &mut Order::default())
                .unwrap(),
        )
    };
    assert_eq!(text(&set), [["a < b &amp; R&D"]]);
    set.decode_entities();
    assert_eq!(text(&set), [["a < b & R&D"]]);
}

#[test]
fn what_cannot_be_read_is_refused() {
    let error = |text: &str| parse(text).unwrap_err().to_string();
    assert!(error("<mteval>\n<seg>a</doc>").starts_with("line 2: "));
    assert_eq!(error("<mteval>\n<doc>\n"), "line 2: the file is cut short");
    assert_eq!(error("<dataset></dataset>"), "it has no <seg>");
    assert!(error(&("<refset>".to_owned() + &" ".repeat(MAX_BYTES))).contains("128 MiB"));
    let many = (0..1001).map(|system| format!("<doc sysid={system}><seg>a</seg>"));
    assert!(error(&("<refset>".to_owned() + &many.collect::<String>())).contains("limit of 1000"));

    let mixed = parse(&WMT.replace(r#""de" translator="B""#, r#""fr" translator="B""#)).unwrap();
    let texts = mixed.texts(TextRole::Reference, &mut Order::default());
    assert!(matches!(texts, Err(TestSetError::SeveralLanguages(..))));
}
