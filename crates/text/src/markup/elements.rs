//! What each HTML element is to a translator. Names are in lower case.

/// Whether the element stands within a sentence. An unknown one is taken to stand apart.
pub fn is_inline(name: &str) -> bool {
    is_among(
        name,
        "a abbr acronym b bdi bdo big cite data del dfn em font i img input ins mark nobr picture \
         q ruby s small source span strike strong time u wbr",
    ) || is_code(name)
}

/// Whether the element is known to stand apart from the text around it.
pub fn is_block(name: &str) -> bool {
    ends_paragraph(name)
        || is_among(
            name,
            "base body br caption center col colgroup dd dt figcaption head html iframe legend li \
             link meta noframes optgroup option script style summary tbody td textarea tfoot th \
             thead title tr",
        )
}

/// Whether the element stands within a sentence, and its content is not language.
pub fn is_code(name: &str) -> bool {
    is_among(name, "code kbd math rp rt samp sub sup svg tt var")
}

/// Whether an element of this class holds the name of an icon, which a font draws as a picture.
pub fn is_icon(class: &str) -> bool {
    ["material-icons", "material-symbols"]
        .iter()
        .any(|font| class.starts_with(font))
}

/// Whether the element's content stays untranslated.
pub fn is_verbatim(name: &str) -> bool {
    is_code(name)
        || is_among(
            name,
            "iframe listing noembed plaintext pre script style textarea xmp",
        )
}

/// Whether the element has no content and no end tag.
pub fn is_void(name: &str) -> bool {
    is_among(
        name,
        "area base br col embed hr img input link meta param source track wbr",
    )
}

/// Whether the start tag `new` ends the element `open`, whose end tag may be left out.
pub fn implies_end(new: &str, open: &str) -> bool {
    let starts_row = is_among(new, "tbody tfoot tr");
    match open {
        "p" => ends_paragraph(new) || starts_row || is_among(new, "dd dt li td th"),
        "li" => new == "li",
        "dd" | "dt" => is_among(new, "dd dt"),
        "td" | "th" => starts_row || is_among(new, "td th"),
        "tr" => starts_row,
        "option" => is_among(new, "optgroup option"),
        "rp" | "rt" => is_among(new, "rp rt"),
        "head" => new == "body",
        _ => false,
    }
}

fn ends_paragraph(name: &str) -> bool {
    is_among(
        name,
        "address article aside blockquote details dialog div dl fieldset figure footer form h1 h2 \
         h3 h4 h5 h6 header hgroup hr main menu nav ol p pre search section table ul",
    )
}

/// Whether an attribute of an element is text for people. `value_of` gives its other attributes.
pub fn is_text_attribute<'a>(
    element: &str,
    attribute: &str,
    value_of: impl Fn(&str) -> &'a str,
) -> bool {
    let is = |name, values| is_among(&value_of(name).to_ascii_lowercase(), values);
    match attribute {
        "alt" | "aria-description" | "aria-label" | "placeholder" => true,
        // That of a style sheet is its name.
        "title" => !is_among(element, "link style"),
        "abbr" => element == "th",
        "label" => is_among(element, "optgroup option track"),
        // A form sends the value of a button that has a name.
        "value" => {
            element == "input"
                && is("type", "button reset submit")
                && (value_of("name").is_empty() || !is("type", "submit"))
        }
        "content" if element == "meta" => {
            is(
                "name",
                "description keywords twitter:description twitter:title",
            ) || is("property", "og:description og:title")
        }
        _ => false,
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
