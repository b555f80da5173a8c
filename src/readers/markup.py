"""HTML to plain text, with a blank line between its blocks."""

import regex
from lxml import etree, html

UNREAD = ("head", "script", "style", "nav", "footer", "aside", "noscript", "button", "select", "svg", "template")
BLOCKS = ("p", "div", "li", "tr", "table", "blockquote", "pre", "section", "article", "header", "center", "hr", "dd",
          "dt", "caption", "figcaption", "address", "h1", "h2", "h3", "h4", "h5", "h6")  # fmt: skip
HIDDEN = regex.compile(r"(?i)display\s*:\s*none")


def html_text(markup: str) -> str:
    # As bytes, since lxml refuses a text that declares its own encoding.
    root = etree.fromstring(markup.encode() or b" ", html.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return ""
    etree.strip_elements(root, *UNREAD, etree.Comment, with_tail=False)
    for element in root.xpath(".//*[@style or @hidden]"):
        if "hidden" in element.attrib or HIDDEN.search(element.get("style", "")):
            element.drop_tree()
    _mark_breaks(root)
    return regex.sub(r"(?m)^ (?=\S)", "", str(root.text_content()))


def _mark_breaks(root: html.HtmlElement) -> None:
    laid_out = {each for pre in root.iter("pre") for each in pre.iter()}
    for element in root.iter(etree.Element):
        text, tail = element.text or "", element.tail or ""
        if element not in laid_out:
            text = regex.sub(r"\s+", " ", text)
        if element.getparent() not in laid_out:
            tail = regex.sub(r"\s+", " ", tail)
        # Cells stand apart, so that a row of figures is known for one.
        mark = "\n\n" if element.tag in BLOCKS else {"br": "\n", "td": "   ", "th": "   "}.get(element.tag, "")
        element.text, element.tail = (mark if element.tag in BLOCKS else "") + text, mark + tail
