"""The report under a notebook's cell."""

import base64
import re

import pytest
import sample_records as samples

from grader.report.notebook import notebook_views

THEMES = {"dark": ("#fff", "#111"), "light": ("#212121", "#fff")}
# What Jupyter takes out of the output of a notebook that is not trusted.
SANITIZE = "document.querySelectorAll('style, iframe, svg').forEach(e => e.remove())"
# Of each piece of visible text, against the layers of colour behind it, as WCAG measures it.
CONTRASTS = """() => {
  const parse = colour => [...colour.match(/[\\d.]+/g).map(Number), 1];
  const behind = e => {
    if (!e) return [255, 255, 255];
    const [r, g, b, a] = parse(getComputedStyle(e).backgroundColor);
    const under = behind(e.parentElement);
    return [r, g, b].map((value, n) => value * a + under[n] * (1 - a));
  };
  const ink = e => parse(getComputedStyle(e)[e.ownerSVGElement ? 'fill' : 'color']);
  const light = rgb => [.2126, .7152, .0722].reduce(
    (sum, weight, n) => sum + weight * ((rgb[n] / 255 + .055) / 1.055) ** 2.4, .05);
  return [...document.querySelectorAll('.torch-grader *')]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.data?.trim()))
    .map(e => light(ink(e)) / light(behind(e)))
    .map(ratio => Math.max(ratio, 1 / ratio));
}"""


def show(page, record, theme="dark"):
    ink, paper = THEMES[theme]
    page.set_content(
        f'<body style="color: {ink}; background: {paper}">'
        + '<figure id="other"><code>x</code></figure>'
        + notebook_views(record)["text/html"]
    )


@pytest.mark.parametrize("theme", THEMES)
def test_the_result_comes_first_and_all_is_legible(page, theme):
    show(page, samples.located(), theme)
    assert page.inner_text(".torch-grader").startswith("2 / 12")
    assert page.get_by_text("first difference").is_visible()
    assert not page.get_by_text("not trusted").is_visible()
    assert min(page.evaluate(CONTRASTS)) > 4.5


def test_its_styles_leave_the_rest_of_the_notebook_alone(page):
    show(page, samples.located())
    style = "e => [getComputedStyle(e).borderTopWidth, getComputedStyle(e.firstChild).paddingLeft]"
    assert page.eval_on_selector("#other", style) == ["0px", "0px"]


def test_without_trust_the_cause_stays_and_a_sentence_stands_for_the_rest(page):
    show(page, samples.located())
    page.evaluate(SANITIZE)
    text = page.inner_text(".torch-grader")
    for part in ("zero-grad-missing", "> 16", "6.9796", "this notebook is not trusted"):
        assert part in text
    assert "The full report" not in text


def test_no_fix_is_saved_with_a_notebook():
    views = notebook_views(samples.located())
    [page] = re.findall(r"base64,([^\"]+)", views["text/html"])
    for text in (*views.values(), base64.b64decode(page).decode()):
        assert "loss.backward()" in text
        assert "set_to_none" not in text


def test_hostile_text_stays_text(page):
    show(page, samples.hostile())
    assert page.locator("script, img, i, [onerror]").count() == 0
    assert "<script>window.hacked" in page.inner_text(".torch-grader")
