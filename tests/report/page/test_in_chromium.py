"""The page in a real browser: on its own from a saved trace, and as an editor's narrow panel."""

import pytest

from falter.inspection import FlipDiagnosis, Plot, PlotMark, Series
from falter.report.recording.file import read_recording
from tests import scripted
from tests.recorded import VERSION_1, recording_of

MARKUP = "</script><!--<img src=x onerror=posted.push(1)><b>&amp;%{y}{{7}}"
LABEL = "<b>x</b> <a href='#x'>&lt;</a> %{y}"
FIRST = "#function-1 .main"
PAPER = "getComputedStyle(document.body).backgroundColor"
RANGE = f"views.get(document.querySelector('{FIRST}')).curve.chart.scales.x"
# The middle of each run of columns in which a canvas has one of the theme's colours. A run counts
# where the colour is at least `thickness` pixels high, which tells a marker from a line.
PATCHES = """(canvas, [name, thickness]) => {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const colour = getComputedStyle(probe).color.match(/\\d+/g).map(Number).concat(255);
  probe.remove();
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const has = (x, y) => colour.every((part, at) => data[4 * (y * width + x) + at] === part);
  const runs = [];
  for (let x = 0; x < width; x++) {
    const rows = [...Array(height).keys()].filter((y) => y > 18 && has(x, y));
    if (rows.length < thickness) continue;
    if (runs.at(-1)?.end !== x) runs.push({ start: x, y: rows[0] });
    runs.at(-1).end = x + 1;
  }
  const { left, top } = canvas.getBoundingClientRect();
  return runs.map(({ start, end, y }) => [left + (start + end) / 2, top + y]);
}"""


@pytest.fixture(scope="module")
def page(opened):
    with opened(read_recording(VERSION_1)) as page:
        yield page


@pytest.fixture(scope="module")
def panel(opened):
    source = f'def f(xs, n):\n    """{MARKUP} \u2028 \u202e"""\n'
    code = f'''s = "😀", «"{MARKUP}"|'{MARKUP} '», xs[«n|0»]\nreturn s'''
    draft = scripted.body(code, source)
    plot = Plot(
        title=MARKUP,
        y_label=LABEL,
        series=(Series(name=LABEL, values=(0.1, None, 0.7, 0.9)),) * 2,
        marks=(PlotMark(layer=2, label=LABEL),),
    )
    words = ("model", "function", "question", "answer", "original", "reworded")
    flip = FlipDiagnosis(
        **dict.fromkeys((*words, "original_line", "reworded_line"), MARKUP),
        **dict.fromkeys(("restoring_layers", "attention_layers", "mlp_layers"), ()),
        line=1,
        notes=(f"`{MARKUP}`",),
        plots=(plot,),
        first_divergence_layer=2,
        amplification=0.5,
        restores_body=False,
        flip_class=None,
    )
    recording = recording_of(draft, scripted.trace(MARKUP), path=MARKUP, model=MARKUP)
    with opened(recording.with_inspections([flip]), in_editor=True, width=360) as page:
        yield page


def current(page):
    return "".join(page.locator(f"{FIRST} [data-tokens].current").all_text_contents())


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def patches(plot, colour, thickness=4):
    """Where a plot has markers of that colour, in the window and from left to right."""
    plot.scroll_into_view_if_needed()
    return plot.locator(".u-wrap > canvas").evaluate(PATCHES, [colour, thickness])


def spikes(page):
    return patches(page.locator(f"{FIRST} .curve"), "orange")


def written(plot):
    return plot.locator(".u-wrap > canvas").evaluate("(canvas) => canvas.written")


def shown(page):
    return page.evaluate(f"[{RANGE}.min, {RANGE}.max]")


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + by, start[1], steps=2)
    page.mouse.up()


def wait_for_new_theme(page, change):
    """The curve must be drawn again, with its line in the new theme's blue."""
    curve = page.locator(f"{FIRST} .curve")
    assert patches(curve, "blue", 1)
    old = curve.locator("canvas").element_handle()
    change()
    page.wait_for_function("(old) => !old.isConnected", arg=old)
    assert patches(curve, "blue", 1)


def test_code_findings_and_risks_are_shown(page):
    function = read_recording(VERSION_1).functions[0]
    assert tuple(page.locator(f"{FIRST} .source").all_text_contents()) == function.run.lines
    risks = [each for each in page.locator(f"{FIRST} .line-risk").all_text_contents() if each]
    assert risks == [f"{each.risk:.2f}" for each in function.report.lines]
    assert "hinges on the wording" in page.locator(".finding").first.inner_text()
    assert "".join(page.locator("#function-2 .found").all_text_contents()) == "4"
    assert page.locator(f"{FIRST} .doubt-3").first.text_content() == "widest"


def test_the_curve_shows_each_spike_and_anchor(page):
    run = read_recording(VERSION_1).functions[0].run
    curve = page.locator(f"{FIRST} .curve")
    drawn = patches(curve, "orange"), patches(curve, "purple", 3)
    area = curve.locator(".u-over").bounding_box()
    steps = [[int((x - area["x"]) / area["width"] * len(run.tokens)) for x, _ in e] for e in drawn]
    assert steps == [list(run.spikes), sorted({each.first_step for each in run.anchors})]
    assert {"Token", "Doubt (nats)", "binding", "loop", "branch", "return"} <= set(written(curve))


def test_the_curve_points_at_the_code_and_the_code_at_the_curve(page):
    page.mouse.move(*spikes(page)[2])
    page.wait_for_selector(f'{FIRST} [data-tokens="15"].current')
    assert current(page) == "gap"
    assert "A spike. Anchor: binding." in page.inner_text(f"{FIRST} .facts")

    page.hover(f'{FIRST} [data-tokens="5"]')
    assert page.inner_text(f"{FIRST} .chosen td:nth-child(2)") == "␣for"
    assert page.locator(f"{FIRST} .choices tr").count() > 3
    cursor, spike = middle(page.locator(f"{FIRST} .cursor")), spikes(page)[1]
    assert cursor[0] == pytest.approx(spike[0], abs=1.5)


def test_the_keyboard_reaches_every_token_and_zooms(page):
    page.focus(f"{FIRST} .code")
    seen = []
    for key in ("Home", "ArrowRight", "ArrowDown", "PageDown", "ArrowUp", "End", "ArrowLeft"):
        page.keyboard.press(key)
        seen.append(current(page))
    assert seen == ["widest", "=", "for", "gap", "for", "", "widest"]
    assert "Token 42 of 43, line 18" in page.text_content("#spoken")
    page.keyboard.press("Tab")
    page.keyboard.press("PageUp")
    assert page.get_attribute(":focus", "aria-valuenow") == "18"

    page.keyboard.press("+")
    assert shown(page) == [7.25, 28.75]
    page.keyboard.press("-")
    assert shown(page) == [0.5, 43.5]


def test_clean_and_reworded_runs_stand_side_by_side(page):
    sides = page.locator(".variant[open] .run").all()

    def marked(style):
        return ["".join(side.locator(f".source {style}").all_text_contents()) for side in sides]

    assert marked(".reworded") == ["values", "input_values"]
    assert marked(".vanished") == ["elsegap += 1", ""]
    assert marked(".appeared") == ["", "enumerate(input_values)"]
    assert marked(".current") == ["value", "i"]  # where they part
    left, right = (middle(side.locator(".curve")) for side in sides)
    assert left[0] < right[0] and left[1] == right[1]
    assert all(patches(side.locator(".curve"), "blue", 1) for side in sides)
    page.press(".variant summary", "Enter")
    assert not sides[0].is_visible()


def test_layer_plots_are_drawn_and_also_given_as_numbers(page):
    figure = page.locator(".inspection figure").first
    assert len(patches(figure, "orange")) == 30
    assert figure.locator(".u-label").all_text_contents() == ["Layer", "Probe", "Decoded"]
    values = read_recording(VERSION_1).inspections[0].plots[0].series[1].values
    assert figure.locator(".numbers tr:last-child td").all_text_contents() == [
        f"{e:.2f}" for e in values
    ]

    page.mouse.move(*patches(figure, "orange")[13])
    assert figure.locator(".u-value").all_text_contents() == ["13", "·", f"{values[13]:.2f}"]
    figure.locator(".u-label").last.click()
    assert not patches(figure, "orange")


def test_the_theme_follows_the_system_and_the_button(page):
    light = page.evaluate(PAPER)
    wait_for_new_theme(page, lambda: page.emulate_media(color_scheme="dark"))
    assert (light, page.evaluate(PAPER)) == ("rgb(255, 255, 255)", "rgb(22, 24, 29)")
    page.press("#theme", "Enter")
    assert page.evaluate(PAPER) == light


def test_dragging_zooms_or_pans_and_a_double_click_goes_back(page):
    x, y = middle(page.locator(f"{FIRST} .curve"))
    drag(page, (x - 150, y), 250)
    low, high = shown(page)
    assert 5 < low < high < 35
    drag(page, middle(page.locator(f"{FIRST} .u-axis").first), 100)
    assert shown(page)[0] < low - 1
    assert shown(page)[1] - shown(page)[0] == pytest.approx(high - low)
    page.hover(f'{FIRST} [data-tokens="17"]')
    cursor, spike = middle(page.locator(f"{FIRST} .cursor")), spikes(page)[-1]
    assert cursor[0] == pytest.approx(spike[0], abs=1.5)
    page.mouse.dblclick(*middle(page.locator(f"{FIRST} .curve")))
    assert shown(page) == [0.5, 43.5]


def test_markup_stays_text_everywhere(panel):
    assert panel.title().startswith(MARKUP)
    assert panel.text_content('.row[data-line="2"] .source') == f'    """{MARKUP} \ufffd \ufffd"""'
    panel.locator(".main .doubt-1").first.dispatch_event("pointermove")
    for place in ("h1", ".plan", ".answer", "pre", "figcaption", ".inspection > p > code"):
        assert MARKUP in panel.locator(place).first.text_content(), place
    assert panel.text_content(".chosen td:nth-child(2)") == f'"{MARKUP}"'.replace(" ", "␣")

    layers = panel.locator(".layers")
    panel.mouse.move(*patches(layers, "orange")[-1])
    assert layers.locator(".u-label").all_text_contents() == ["Layer", LABEL, LABEL]
    assert layers.locator(".u-value").all_text_contents() == ["3", "0.90", "0.90"]
    assert written(layers).count(LABEL) == 2 * written(layers).count("Layer") > 0  # axis and mark
    assert panel.locator("img, b, .layers a").count() == 0
    assert 1 not in panel.evaluate("posted")


def test_the_policy_stops_any_other_script(panel):
    script = "Object.assign(document.createElement('script'), { text: 'window.ran = 1' })"
    panel.evaluate(f"() => document.head.append({script})")
    panel.wait_for_function("() => refused.length")
    assert panel.evaluate("[window.ran, refused.splice(0)]") == [None, ["script-src-elem"]]


def test_a_click_or_enter_tells_the_editor_where_in_its_own_units(panel):
    text = panel.text_content('.row[data-line="4"] .source')
    character = len(text[: text.rindex("n")].encode("utf-16-le")) // 2
    place = {"type": "reveal", "line": 3, "character": character}
    panel.locator('.row[data-line="4"] .doubt-1').last.click()
    panel.keyboard.press("Enter")
    drag(panel, spikes(panel)[-1], 1)  # a hand is seldom still
    panel.wait_for_function("() => posted.length === 3")
    panel.click(".function > header .place")
    assert panel.evaluate("posted") == [place] * 3 + [place | {"line": 0, "character": 0}]


def test_the_panel_fits_and_takes_the_editors_theme(panel):
    assert panel.evaluate("document.documentElement.scrollWidth") <= 360
    dark = """() => {
      document.documentElement.style.setProperty("--vscode-editor-background", "#002b36");
      document.body.className = "vscode-dark";
    }"""
    wait_for_new_theme(panel, lambda: panel.evaluate(dark))
    assert panel.evaluate(PAPER) == "rgb(0, 43, 54)"
