import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

NO_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
PHONE = {"width": 360, "height": 740}


@pytest.fixture
def report(page, run_folder):
    page.emulate_media(reduced_motion="reduce")
    page.goto((run_folder / "report.html").as_uri())
    return page


def look(page):
    """Which of the canvas's pixels show a body, away from its focus ring."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    shot = Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("L")
    return np.asarray(shot)[4:-4, 4:-4] < 240


def differ(first, second):
    return (first != second).sum() > 0.05 * first.sum()


def middle(page):
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_bodies_turn_by_keyboard_and_mouse(report):
    expect(report.locator("#stills")).to_be_hidden()
    start = look(report)
    assert 0.03 < start.mean() < 0.5
    report.keyboard.press("Tab")
    report.keyboard.press("ArrowRight")
    assert differ(start, look(report))
    report.keyboard.press("ArrowLeft")
    assert not differ(start, look(report))
    x, y = middle(report)
    report.mouse.move(x, y)
    report.mouse.down()
    report.mouse.move(x + 90, y)
    report.mouse.up()
    report.mouse.move(x, y)
    turned = look(report)
    assert differ(start, turned)
    report.get_by_role("button", name="More").click()
    assert differ(turned, look(report)) and not report.locator("#place").inner_text().startswith("1 ")


def test_bodies_turn_by_touch_on_a_phone(report):
    report.set_viewport_size(PHONE)
    (x, y), start, device = middle(report), look(report), report.context.new_cdp_session(report)
    for kind, shifts in (("touchStart", [0]), ("touchMove", [40]), ("touchMove", [90]), ("touchEnd", [])):
        points = [{"x": x + shift, "y": y} for shift in shifts]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert differ(start, look(report))


def test_bodies_turn_by_themselves_until_stopped(page, run_folder):
    page.set_viewport_size(PHONE)
    page.goto((run_folder / "report.html").as_uri())
    start = look(page)
    assert any(differ(start, look(page)) for _ in range(20))
    page.get_by_role("button", name="Stop").click()
    assert np.array_equal(look(page), look(page))


def test_pictures_stand_in_when_webgl_is_lost_or_missing(report):
    report.evaluate(
        "document.querySelector('canvas').getContext('webgl').getExtension('WEBGL_lose_context').loseContext()"
    )
    expect(report.locator("#stills img").first).to_be_visible()
    report.add_init_script(NO_WEBGL)
    report.reload()
    expect(report.locator("#stills img").first).to_be_visible()
    expect(report.locator("canvas")).to_be_hidden()


@pytest.mark.parametrize("name", ["report.html", "private.html"])
def test_every_picture_loads_and_nothing_is_wider_than_the_window(page, run_folder, name):
    page.emulate_media(reduced_motion="reduce")
    page.goto((run_folder / name).as_uri())
    widths = page.evaluate("[...document.images].map((image) => image.naturalWidth)")
    assert len(widths) > 40 and min(widths) > 200
    for size in (PHONE, {"width": 1280, "height": 800}):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
