"""Every rating here is made up by the test. No person rated anything."""

import csv

import pytest
from playwright.sync_api import expect

from bodysmith.body.model import open_body
from bodysmith.pipelines import rate_score
from bodysmith.rating.key import Item, Key, make_id, write_key
from bodysmith.rating.page import draw_views, rating_page
from bodysmith.store.location import Location

COUNT = 8
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError') }})"


@pytest.fixture(scope="module")
def pictures():
    body = open_body()
    return [draw_views(body.template * [1, 1, 1 + number / 9], body.faces) for number in range(COUNT)]


def write_study(folder, pictures, name):
    items = [Item(make_id(name, number), "dpca", number % 2 == 0, number) for number in range(COUNT)]
    write_key(Location.of(folder), Key(make_id(name), 0, True, {"dpca": 0}, [], items))
    text = rating_page(make_id(name), {item.id: picture for item, picture in zip(items, pictures, strict=True)})
    (folder / "rate.html").write_text(text, encoding="utf-8")
    return (folder / "rate.html").as_uri()


@pytest.fixture
def address(tmp_path, pictures):
    return write_study(tmp_path, pictures, "first")


def start(page, address, name):
    page.goto(address)
    page.keyboard.insert_text(name)
    page.keyboard.press("Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, file, key="s"):
    with page.expect_download() as download:
        page.keyboard.press(key)
    download.value.save_as(file)
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def load(page, file):
    with page.expect_file_chooser(timeout=8000) as chooser:
        page.locator("#load").press("Enter")
    chooser.value.set_files(file)


def shown(page):
    return page.evaluate("Object.keys(PICTURES).find((id) => PICTURES[id] === document.querySelector('img').src)")


def test_a_rater_works_by_keyboard_goes_back_leaves_resumes_and_is_scored(page, address, tmp_path):
    start(page, address, "test one")
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    assert page.evaluate("document.images[3].naturalWidth") == 1320
    seen = []
    for key in "v2c":
        seen.append(shown(page))
        press(page, key)
    press(page, "ArrowRight", "Control+v")
    expect(page.locator("#place")).to_have_text("4 of 8")
    early = save(page, tmp_path / "early.csv")
    assert [(row["item"], row["rating"]) for row in early] == [
        *zip(seen, ["valid", "not valid", "cannot tell"], strict=True)
    ]

    press(page, "ArrowLeft", "Backspace")
    expect(page.locator("[aria-pressed=true]")).to_contain_text("Not valid")
    press(page, "1")
    page.reload()
    expect(page.locator("#begin")).to_have_text("Carry on (3 of 8 rated)")
    press(page, "Enter")
    for _ in range(4):  # held down
        page.keyboard.down("n")
    page.keyboard.up("n")
    expect(page.locator("#place")).to_have_text("5 of 8")
    press(page, *"NNN3", "1")
    expect(page.locator("#end")).to_be_visible()
    assert len(save(page, tmp_path / "late.csv", "Enter")) == COUNT
    scores = rate_score(tmp_path, tmp_path / "late.csv", tmp_path / "early.csv")
    assert scores["raters"] == {"test one": {"valid": 2, "not_valid": 4, "cannot_tell": 2}}


def test_each_rater_and_each_study_has_its_own_order_and_answers(page, address, pictures, tmp_path):
    start(page, address, "test 1")
    press(page, "1", "1", "Escape")
    page.keyboard.insert_text("test 2")
    press(page, "Enter")
    expect(page.locator("#place")).to_have_text("1 of 8")
    orders = page.evaluate("Array.from({length: 400}, (_, number) => orderFor(`test ${number}`))")
    assert len({tuple(order) for order in orders}) > 390
    assert all(25 < [order[0] for order in orders].count(item) < 75 for item in orders[0])
    start(page, address, " TEST  1")
    expect(page.locator("#place")).to_have_text("3 of 8")
    save(page, tmp_path / "first.csv")

    start(page, write_study(tmp_path / "other", pictures, "other"), "test 1")
    expect(page.locator("#place")).to_have_text("1 of 8")
    press(page, "Escape")
    for file, cause in (("first.csv", "it is from another study"), ("key.json", "it holds no ratings")):
        load(page, tmp_path / file)
        expect(page.locator("#problem")).to_contain_text(cause)


def test_without_storage_a_saved_file_resumes_and_a_name_stays_text(page, address, tmp_path):
    name = '=1+"<img src=x>",;Zoë'
    page.add_init_script(NO_STORAGE)
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    start(page, address, name)
    expect(page.locator("#forgetful")).to_be_visible()
    expect(page.locator("#rater")).to_have_text(name)
    press(page, "1", "2")
    rows = save(page, tmp_path / "early.csv")
    assert rows[0]["rater"] == "'" + name
    with (tmp_path / "resaved.txt").open("w", encoding="utf-16", newline="") as stream:
        csv.writer(stream, "excel-tab").writerows([rows[0].keys(), *(row.values() for row in rows[::-1]), []])
    press(page, "3")
    page.reload()
    assert asked == ["beforeunload"]

    load(page, tmp_path / "resaved.txt")
    expect(page.locator("#place")).to_have_text("3 of 8")
    press(page, "ArrowLeft", "1", "Escape")
    load(page, tmp_path / "early.csv")  # an earlier save undoes nothing
    expect(page.locator("#rater")).to_be_visible()
    save(page, tmp_path / "late.csv")
    scores = rate_score(tmp_path, tmp_path / "early.csv", tmp_path / "late.csv")
    assert scores["raters"] == {name: {"valid": 2, "not_valid": 0, "cannot_tell": 0}}


@pytest.mark.parametrize(("width", "height"), [(360, 640), (740, 360), (1366, 700)])
def test_everything_is_in_reach_of_a_finger_without_scrolling(page, address, width, height):
    page.set_viewport_size({"width": width, "height": height})
    start(page, address, "test " + "w" * 50)
    for part in page.locator("#views img, header button, footer button").all():
        box = part.bounding_box()
        assert min(box["width"], box["height"]) >= 44
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"]
    box, touch = page.locator("[data-rating=valid]").bounding_box(), page.context.new_cdp_session(page)
    touch.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": box["x"] + 9, "y": box["y"] + 9}]}
    )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#place")).to_have_text("2 of 8")
