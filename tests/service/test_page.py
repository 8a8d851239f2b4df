import re
import shutil

import nibabel as nib
import pytest

from alzoo.service.archive import PatientArchive
from alzoo.service.models import Model
from tests.browser import chromium, open_page
from tests.service.conftest import NAME, THRESHOLD, write_archive
from tests.service.running import in_thread

READY = "#viewer[data-ready]"
WHOLE_HISTORY = "#history:not(:has-text('Waiting'))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as shared:
        yield shared


@pytest.fixture
def page(service, browser):
    with open_page(service.link, browser=browser) as opened:
        opened.wait_for_selector("#chooser")
        yield opened


def drop(page, *paths):
    """As from a file manager, which a script's own events cannot imitate."""
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 40, "data": data})


def shown(page):
    page.wait_for_selector(f"{READY}, #problem p")
    assert page.inner_text("#problem") == ""
    return page.inner_text("#result")


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    return started.value.suggested_filename, started.value.path().read_text(encoding="utf-8")


def test_a_file_is_scored_or_refused_and_the_decision_is_in_words(page, archive, p_dat):
    assert "token" not in page.url
    page.select_option("#model", "single")
    page.set_input_files("#file", archive / "Poe.nii.gz")
    text = shown(page)
    assert all(part in text for part in (f"{p_dat('Poe.nii.gz', 'single'):.3f}", "synthetic data", str(THRESHOLD)))
    assert "dementia" in page.inner_text("#status").lower() and str(THRESHOLD) in page.inner_text("#about-model")

    page.set_input_files("#file", archive / "Roe_damaged.nii.gz")
    assert "truncated or damaged" in page.inner_text("#problem p") and page.is_hidden("#result")


@pytest.mark.parametrize("way", ["dropped folder", "dropped files", "chosen folder"])
def test_a_dicom_study_is_taken_as_it_comes(page, study, way):
    if way == "chosen folder":
        page.set_input_files("#folder", study / "SE0002")
    else:
        drop(page, *([study] if way == "dropped folder" else (study / "SE0002").iterdir()))
    shown(page)
    title = "Patient X0042, 2020-01-02, series 2 MPRAGE"
    assert page.inner_text("#result-name") == title and f"<h1>{title}</h1>" in download(page)[1]
    assert page.locator("#series tr:has-text('Not usable')").count() == (2 if way == "dropped folder" else 0)


def test_a_header_is_dropped_with_its_voxels(page, archive, p_dat, tmp_path):
    nib.save(nib.Nifti1Pair.from_image(nib.load(archive / "Poe.nii.gz")), tmp_path / "t1.hdr")
    drop(page, tmp_path / "t1.img", tmp_path / "t1.hdr")
    assert f"{p_dat('Poe.nii.gz'):.3f}" in shown(page)


def test_the_user_chooses_between_usable_series_and_hears_if_the_file_has_gone(page, service, archive, tmp_path):
    (tmp_path / "visit").mkdir()
    for name in ("Poe.nii.gz", "Roe_late.nii.gz"):
        shutil.copy(archive / name, tmp_path / "visit")
    drop(page, shutil.make_archive(tmp_path / "visit", "zip", tmp_path / "visit"))
    page.wait_for_selector("#status:has-text('Choose one')")
    assert page.is_hidden("#result")
    page.click("#series tr:has-text('Roe_late') button")
    shown(page)
    assert page.inner_text("#result-name") == "visit.zip, series Roe_late.nii.gz"

    (tmp_path / "visit.zip").unlink()
    page.click("#series button")
    assert "moved or changed" in page.inner_text("#problem p")


def test_an_exact_match_wins_and_no_match_is_said(page):
    for typed, chosen, note in [("12", "12", ""), ("2", "", "2 patients match"), ("zz", "", "No patient matches")]:
        page.fill("#search", typed)
        assert page.input_value("#patient") == chosen and note in page.inner_text("#matches")
        assert page.is_enabled("#score-archived") == bool(chosen)


def test_downloads_are_told_apart_by_scan_model_and_weights(page, models):
    names = set()
    for model, label in [("three", "a/t1"), ("three", "b/t1"), ("single", "b/t1")]:
        page.select_option("#model", model)
        page.reload()
        page.fill("#search", "12")
        page.select_option("#scan", label=f"2020-02-02, {label}.nii.gz")
        page.press("#search", "Enter")
        shown(page)
        name, html = download(page)
        weights = models[model].weights[:8]
        assert name == f"12_2020-02-02_{label.replace('/', '_')}_nii_gz_{model}_{weights}.html"
        assert weights in html and model in html and label in html.split("</title>")[0]
        names.add(name)
    assert len(names) == 3


def test_a_patient_is_picked_by_keyboard_and_a_download_waits_for_the_history(service, browser, p_dat, tmp_path):
    address, token = service.link.split("?token=")
    with open_page(address, browser=browser) as page:
        assert "token is missing" in page.inner_text("#problem p") and page.is_hidden("#chooser")
        page.keyboard.press("Tab")
        page.keyboard.type("€\n")
        assert "no token has the character “€”" in page.inner_text("#problem p")
        page.fill("#token", "")
        page.keyboard.type(token + "\n")
        page.wait_for_selector("#chooser")

        held = []
        page.route(lambda url: "/predict" in url and "explain" not in url, lambda route: held.append(route), times=1)
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        page.keyboard.type("jane\n")
        assert "Waiting" in shown(page)
        assert page.inner_text("#result-name") == f"{NAME}, 2021-03-04"
        with page.expect_download() as started:
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            page.wait_for_selector("#download:disabled")
            held[0].continue_()
        started.value.save_as(tmp_path / "report.html")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) in (1, 2)

        page.fill("#search", "112")  # one patient's result never stays on show under another's name
        assert page.is_hidden("#result")

        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector(READY)
        early, damaged, late = page.locator("#history tbody tr").all_inner_texts()
        assert f"{p_dat('Roe_early.nii.gz'):.3f}" in early and f"{p_dat('Roe_late.nii.gz'):.3f}" in late
        assert (early[:4], damaged[:4], late[:4]) == ("2018", "2019", "2021")
        assert "No score" in damaged and NAME in page.inner_text("h1") and page.locator("#history polyline").count()


def test_a_busy_service_is_asked_again(page):
    page.route("**/predict*", lambda route: route.fulfill(status=503, headers={"Retry-After": "0"}), times=1)
    page.click("#score-archived")
    assert shown(page).startswith("112")


def test_an_answer_for_another_scan_is_not_shown(page, service):
    other = service.client.post(f"/archive/{service.scans_of(NAME)[0]['number']}/predict").json()
    page.route("**/predict*", lambda route: route.fulfill(json=other))
    page.click("#score-archived")
    assert "answered for another scan" in page.inner_text("#problem p") and page.is_hidden("#result")


def test_an_open_page_outlives_restarts_with_other_scans_weights_and_tokens(browser, models, archive, p_dat, tmp_path):
    folder = shutil.copytree(archive, tmp_path / "archive")
    rows = [("Roe_early.nii.gz", "Roe", "2018-01-02"), ("Roe_late.nii.gz", "Roe", "2021-03-04")]

    def start(model, rows, **options):
        served = {"run": Model("run", models[model].predictor)}
        return in_thread(served, archive=PatientArchive(write_archive(folder, rows)), **options)

    def history():
        page.click("#score-archived")
        shown(page)
        page.wait_for_selector(WHOLE_HISTORY)
        return page.locator("#history tbody td:last-child").all_inner_texts()

    with open_page("about:blank", browser=browser) as page:
        with start("three", rows) as first:
            page.goto(first.link)
            assert history() == [f"{p_dat(image):.3f}" for image, *_ in rows]
        port = first.client.base_url.port
        page.click("#score-archived")
        assert "cannot be reached" in page.inner_text("#problem p")

        rows.append(("a/t1.nii.gz", "Roe", ""))
        with start("single", [("Poe.nii.gz", "Doe", "2017-01-01"), *rows], port=port):
            assert f"{p_dat('Roe_early.nii.gz'):.3f}" != f"{p_dat('Roe_early.nii.gz', 'single'):.3f}"
            assert history() == [f"{p_dat(image, 'single'):.3f}" for image, *_ in rows]
            assert page.inner_text("#result-name") == "Roe, 2021-03-04" and page.input_value("#patient") == "Roe"
            assert page.is_visible("#unordered") and not page.locator("#history polyline").count()

        with start("single", [("Roe_late.nii.gz", "Doe", "2021-03-04")], port=port, token="new"):
            page.click("#score-archived")
            page.fill("#token", "new")
            page.press("#token", "Enter")
            page.wait_for_selector("#unlock", state="hidden")
            assert page.is_hidden("#result") and page.is_disabled("#score-archived")
