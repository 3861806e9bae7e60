"""The pages, in real Chromium."""

import shutil
from base64 import b64decode

import numpy as np
import pytest
from audit_inputs import START_NS, audit, column, eventful, lime3d, ruler_file, write_bag

HOSTILE = "</script><img src=x onerror=document.title='taken'>${script}<!--&amp;\u2028{0}"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file offline. It must raise no error, and ask for nothing else."""
    context, faults = browser.new_context(offline=True), []

    def open_page(file, width=1400):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 1100})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "truth.csv").write_text("frame,segment_id,class_name\n2,0,tall\n2,1,tall")
    flags = ["--model", ruler_file(folder / "m.npz"), "--truth", folder / "truth.csv"]
    frames = [[*objects, column(1, (9, 9), 1)] for objects in eventful()]
    bag = write_bag(folder / "bag", frames)
    return audit(folder / "out", bag, *flags, "--max-wrong-share", 0, status=1).out / "report.html"


def sentences(page):
    return page.locator(".row .sentence").all_inner_texts()


def pixels(page, selector=".detail canvas"):
    """Give each canvas's RGBA values (N, 4), once it is drawn."""
    read = """async (canvases) => {
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        return canvases.map((c) => btoa(Array.from(
            c.getContext("2d").getImageData(0, 0, c.width, c.height).data,
            (byte) => String.fromCharCode(byte)).join("")));
    }"""
    texts = page.locator(selector).evaluate_all(read)
    return [np.frombuffer(b64decode(text), np.uint8).reshape(-1, 4) for text in texts]


def count(image, rgb):
    return (image == [*rgb, 255]).all(axis=1).sum()


def test_it_opens_with_the_worst_finding_explained_for_both_classes(visit, report):
    page = visit(report)
    assert sentences(page)[0] == "Labelled short (0.98), but it is tall."
    assert page.inner_text(".detail h3") == sentences(page)[0]
    captions = page.locator(".detail figcaption").all_text_contents()
    assert captions == ["evidence for short", "evidence for tall, the truth"]
    assert "against the class" in page.inner_text(".detail .legend")
    assert str(START_NS + 2 * 10**8) in page.inner_text(".detail .facts")
    assert "failed, 50 %" in page.inner_text("header")
    blue, red = (0x1E, 0x78, 0xFF), (0xFF, 0x28, 0x19)
    for_label, for_truth = pixels(page)
    assert count(for_label, blue) > 0 == count(for_label, red)
    assert count(for_truth, red) > 0 == count(for_truth, blue)


def test_a_view_turns_by_mouse_and_keys_and_comes_back(visit, report):
    page = visit(report)
    canvas, first = page.locator(".detail canvas").first, pixels(page)
    canvas.drag_to(canvas, target_position={"x": 20, "y": 60})
    dragged = pixels(page)
    assert all((old != new).any() for old, new in zip(first, dragged, strict=True))
    canvas.press("+")
    assert (pixels(page)[0] != dragged[0]).any()
    canvas.dblclick()
    np.testing.assert_allclose(pixels(page)[0][:, 3].mean(), first[0][:, 3].mean(), rtol=0.02)


def test_filters(visit, report):
    page = visit(report)
    everything = sentences(page)
    page.click(".tile[value=fragile]")
    assert sentences(page)[0] == "Removing 2.0 % of the points turns tall (0.99) into short."
    assert page.locator("figcaption", has_text="without these points: short").count() == 1
    page.click(".tile[value=fragile]")
    assert sentences(page) == everything
    page.get_by_label("Search").fill("CHANGED from")
    assert [text[:17] for text in sentences(page)] == ["The label changed"]
    page.get_by_label("Search").fill("")
    page.get_by_label("Class").select_option("unknown")
    assert sentences(page) == ["unknown (0.00): no finding."]
    page.get_by_label("Finding").select_option("wrong")
    assert page.inner_text(".list") == "No object on this page matches."


def test_the_timeline_chooses_frames_and_arrow_keys_step_through_the_list(visit, report):
    page = visit(report)
    everything = sentences(page)
    page.locator(".bin").nth(2).click()
    assert sentences(page) == everything[:1]
    page.click(".reset")
    page.locator(".row").first.press("ArrowDown")
    assert page.inner_text(".detail h3") == everything[1]


def test_it_fits_a_phone(visit, report):
    assert visit(report, 380).evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.parametrize("names", [(HOSTILE, "__proto__"), ("constructor", "W" * 300)])
def test_names_stay_text(tmp_path, visit, names):
    model, other = (ruler_file(tmp_path / f"{n}.npz", n, names) for n in (2, 0.5))
    bag = write_bag(tmp_path / "<b>&'\"", eventful(), "/t" + HOSTILE, "f" + HOSTILE)
    (tmp_path / "<i>.mcap").touch()
    flags = ["--model", model, "--compare", other]
    out = audit(tmp_path / "out", bag, tmp_path / "<i>.mcap", *flags, status=3).out
    page = visit(out / "report.html")
    for row in page.locator(".row").all():
        row.click()
    text = page.text_content("main")
    assert all(name in text for name in (*names, "/t" + HOSTILE, "f" + HOSTILE, "<i>.mcap: no"))
    assert f"This model says {names[0]} (0.98); the other says {names[1]}" in text
    assert page.title().startswith("<b>&'\"")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert page.evaluate("document.documentElement.scrollWidth") == 1400


def test_an_audit_that_found_no_object(tmp_path, visit):
    bag = write_bag(tmp_path / "bag", [[column(1)], []])
    page = visit(audit(tmp_path / "out", bag, "--start-s", 0.1).out / "report.html")
    assert page.inner_text(".list") == "No object was found."


def test_the_page_of_one_cloud(tmp_path, visit):
    np.save(tmp_path / "post.npy", column(3))
    flags = ["--model", ruler_file(tmp_path / "m.npz"), "--out", tmp_path / "post.html"]
    assert lime3d("explain", tmp_path / "post.npy", *flags) == 0
    page = visit(tmp_path / "post.html")
    assert (page.inner_text("h1"), sentences(page)) == ("post.npy", ["tall (0.98)"])
    assert count(pixels(page)[0], (0xFF, 0x28, 0x19)) > 0
