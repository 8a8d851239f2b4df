from tests.browser import open_page
from tests.service.conftest import NAME

READY = "#viewer[data-ready]"


def test_a_doctor_uploads_a_scan_and_reads_the_result_or_the_refusal(service, archive):
    expected = service.upload(archive / "Poe.nii.gz").json()
    with open_page(service.link) as page:
        page.wait_for_selector("#chooser")
        assert "token" not in page.url
        page.set_input_files("#file", archive / "Poe.nii.gz")
        page.wait_for_selector(READY)
        assert page.inner_text("#decision") == expected["prediction"]
        text = page.inner_text("#result")
        assert all(part in text for part in (f"{expected['p_DAT']:.3f}", "synthetic data", "passed the head checks"))

        page.set_input_files("#file", archive / "Roe_damaged.nii.gz")
        assert "truncated or damaged" in page.inner_text("#problem p")
        assert page.is_hidden("#result")


def test_a_patient_is_picked_by_keyboard_and_the_report_is_downloaded(service, archive, tmp_path):
    early, late = (service.upload(archive / f"Roe_{when}.nii.gz").json()["p_DAT"] for when in ("early", "late"))
    address, token = service.link.split("?token=")
    with open_page(address) as page:
        assert "token is missing" in page.inner_text("#problem p") and page.is_hidden("#chooser")
        page.keyboard.press("Tab")
        page.keyboard.type(token + "\n")
        page.wait_for_selector("#chooser")
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        page.keyboard.type("jane\n")
        page.wait_for_selector("#history:not(:has-text('Waiting'))")
        assert page.inner_text("#result-name") == f"{NAME}, 2021-03-04"
        history = page.locator("#history tbody tr").all_inner_texts()
        assert f"{early:.3f}" in history[0] and "No score" in history[1] and f"{late:.3f}" in history[2]
        page.keyboard.press("Tab")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        download.value.save_as(tmp_path / "report.html")

        page.fill("#search", "poe")  # one patient's result never stays on show under another's name
        assert page.is_hidden("#result")

        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector(READY)
        assert NAME in page.inner_text("#score") and f"{early:.3f}" in page.inner_text("#history")
