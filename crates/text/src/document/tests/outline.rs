//! What the formats' own parsers see in a file, without this module's pieces and paragraphs.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::document::xml::{self, Element};
use crate::document::{DocumentFormat, Markup, po_pairs};

#[derive(Debug, Default)]
pub struct Outline {
    /// The markup that must keep its order.
    pub blocks: Vec<String>,
    /// The markup that may move within its paragraph, sorted.
    pub marks: Vec<String>,
    pub text: String,
}

impl Outline {
    /// `text` is the file or, of a docx, its main part.
    pub fn of(text: &str, format: DocumentFormat) -> Self {
        let mut outline = Self::default();
        let text = text.trim_start_matches('\u{feff}');
        match format {
            DocumentFormat::Srt | DocumentFormat::Vtt => outline.add_subtitles(text),
            DocumentFormat::Markdown => outline.add_markdown(text),
            DocumentFormat::Html => outline.add_html(text),
            DocumentFormat::Po => outline.add_po(text),
            DocumentFormat::Json => unreachable!("its keys are checked where it is tested"),
            DocumentFormat::Xliff | DocumentFormat::Docx => {
                outline.add_xml(text, &xml::parse(text).unwrap(), "")
            }
        }
        outline.marks.sort();
        outline
    }

    fn add_subtitles(&mut self, text: &str) {
        for cue in text.replace('\r', "").split("\n\n") {
            let Some((before, after)) = cue.split_once(" --> ") else {
                self.blocks.push(cue.to_owned());
                continue;
            };
            let (end, lines) = after.split_once('\n').expect("a cue has text");
            assert!(!lines.trim().is_empty() && !lines.contains("-->"), "{cue}");
            self.blocks.push(format!("{before} {end}"));
            for name in ["b", "i", "c", "font"] {
                let count = |start| lines.matches(&format!("{start}{name}")).count();
                assert_eq!(count("<"), count("</"), "{cue}");
            }
        }
    }

    fn add_markdown(&mut self, text: &str) {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_FOOTNOTES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_HEADING_ATTRIBUTES
            | Options::ENABLE_MATH
            | Options::ENABLE_GFM;
        let mut html = String::new();
        for event in Parser::new_ext(text, options) {
            match event {
                Event::Text(text) => self.text += &text,
                Event::Html(part) => html += &part,
                Event::End(TagEnd::HtmlBlock) => self.add_html(&std::mem::take(&mut html)),
                Event::InlineHtml(tag) => self.add_html(&tag),
                Event::SoftBreak | Event::End(_) => {}
                Event::Start(Tag::Emphasis) => self.add_html("<em></em>"),
                Event::Start(Tag::Strong) => self.add_html("<strong></strong>"),
                Event::Start(Tag::Strikethrough) => self.add_html("<del></del>"),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    self.marks.push(dest_url.into_string());
                }
                Event::Code(_) | Event::InlineMath(_) | Event::FootnoteReference(_) => {
                    self.marks
                        .push(format!("{event:?}").replace("Borrowed", "Boxed"));
                }
                event => self.blocks.push(format!("{event:?}")),
            }
        }
    }

    fn add_html(&mut self, text: &str) {
        let mut emitter = DefaultEmitter::<()>::default();
        emitter.naively_switch_states(true);
        let text = text.replace("noscript", "div");
        for Ok(token) in Tokenizer::new_with_emitter(&text, emitter) {
            let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let (name, mut markup) = match &token {
                Token::String(text) => {
                    self.text += &string(text);
                    continue;
                }
                Token::StartTag(tag) => (string(&tag.name), "<".to_owned()),
                Token::EndTag(tag) => (string(&tag.name), "</".to_owned()),
                Token::Comment(comment) => (String::new(), string(comment)),
                _ => continue,
            };
            if let Token::StartTag(tag) = token {
                for (key, value) in tag.attributes {
                    markup += &string(&key);
                    match key.as_slice() {
                        b"href" | b"src" | b"class" | b"id" => markup += &string(&value),
                        b"lang" | b"xml:lang" | b"charset" => {}
                        _ => self.text += &string(&value),
                    }
                }
            }
            if crate::markup::elements::is_block(&name) {
                self.blocks.push(markup + &name);
            } else {
                self.marks.push(markup + &name);
            }
        }
    }

    fn add_po(&mut self, text: &str) {
        po_pairs(text, Markup::Dropped).unwrap();
        let mut is_target = false;
        for line in text.lines() {
            is_target = line.starts_with("msgstr") || is_target && line.starts_with('"');
            let is_mark = line.trim_end() == "#, fuzzy" || line.starts_with("# Bleuprint draft");
            if !is_target && !is_mark {
                self.blocks.push(line.replace("fuzzy, ", ""));
            }
        }
    }

    fn add_xml(&mut self, text: &str, element: &Element, parent: &str) {
        let name = element.local_name();
        match name {
            "t" => self.text += &element.text(text),
            "r" => assert!(["p", "hyperlink", "ins", "del"].contains(&parent), "{text}"),
            "hyperlink" | "ins" | "del" => assert_eq!(parent, "p", "{text}"),
            "rPr" | "proofErr" | "target" => return,
            _ => {}
        }
        match name {
            "t" | "r" => {}
            "p" | "tc" | "tab" | "br" | "trans-unit" | "segment" => self.blocks.push(name.into()),
            "source" | "note" | "instrText" => self.marks.push(text[element.span.clone()].into()),
            _ => self.marks.push(name.into()),
        }
        if ["t", "tab", "br", "fldChar", "drawing"].contains(&name) {
            assert_eq!(parent, "r", "{text}");
        }
        for child in element.elements() {
            self.add_xml(text, child, name);
        }
    }
}
