"""The columns `faces` and `text_share`, and --blur-faces in every place where pixels rest."""

import base64
import hashlib
import io
import re
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image

import imgsum
from imgsum.cli.main import main
from imgsum.extract.images import faces
from imgsum.extract.images.jpeg import Jpeg
from imgsum.schemas.settings import Settings
from imgsum.tasks.probe import _probe
from tests.support import scripted
from tests.support.crawls import Crawl, drops, listing, notice, photo, rows
from tests.support.pictures import banner, picture, saved, with_face
from tests.support.servers import Server, reply

pytestmark = pytest.mark.skipif(bool(faces.why_no_detector()), reason="there is no face detector")


def portrait(shows, seed):
    """Its comment is stripped, so the stored file has another hash even if it is not blurred."""
    image = with_face(picture(seed, (240, 240)), (40, 30, 160))
    return saved(image, exif=notice(f"{shows}#{seed}"), comment="a model")


MODEL, STRANGER = portrait("hats", 1), portrait("sofas", 2)
BANNER = saved(banner(), exif=notice("hats#banner"))
HATS = [MODEL, BANNER, *(photo("hats", n) for n in range(4))]
UNBLURRED = [Jpeg(MODEL).data, Jpeg(STRANGER).data]
BLUR = {"images": {"blur_faces": True}}
NO_PIXELS = {"output": {"pixels": False}}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Copy(imgsum.PhotoStep):
    def process(self, photo):
        return photo.jpeg if photo.width == 240 else None


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One crawl, built plainly, and then again with blurring in a copy of that folder."""
    folder = tmp_path_factory.mktemp("faces")
    with Server() as host, pytest.MonkeyPatch.context() as patch:
        with Crawl(folder / "crawl.warc") as crawl:
            # The second listing is ungrounded, so the report shows it among what was dropped.
            for goods, photos in (
                ("hats", HATS),
                ("mugs", [STRANGER, *(photo("sofas", n) for n in range(4))]),
            ):
                files = {f"/{goods}/{n}.jpg": data for n, data in enumerate(photos)}
                host.routes.update({path: reply(data) for path, data in files.items()})
                crawl.page(host.url(f"/{goods}"), listing(goods, list(map(host.url, files))))
                for path, data in files.items():
                    crawl.response(host.url(path), data)
        plain, blurred = folder / "plain", folder / "blurred"
        imgsum.build(folder / "crawl.warc", plain, scripted.settings(), steps=[Copy], workers=1)
        shutil.copytree(plain, blurred)
        # Files that the user has changed are otherwise kept.
        for path in (blurred / "report.html", next(blurred.glob("groups/*"))):
            path.write_bytes(path.read_bytes() + b"\n" + UNBLURRED[0])
        patch.setenv("SCRIPTED_LOG", str(folder / "log"))
        imgsum.build(folder / "crawl.warc", blurred, scripted.settings(**BLUR), workers=1)
        patch.undo()
        yield SimpleNamespace(folder=folder, plain=plain, blurred=blurred, host=host)


def export(source, out, *flags):
    assert main(["export", str(source), "--out", str(out), "--workers", "1", *flags]) == 0
    assert main(["verify", str(out)]) == 0
    return rows(out, "groups")[0]


def holders_of_faces(folder):
    """The files that hold an unblurred photo, or a thumbnail of one."""
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    found = {p.name for p, data in files.items() if any(jpeg in data for jpeg in UNBLURRED)}
    thumbnails = re.findall(rb"data:image/jpeg;base64,([\w+/=]+)", files[folder / "report.html"])
    images = (Image.open(io.BytesIO(base64.b64decode(text))) for text in set(thumbnails))
    return found | {"report.html" for image in images if faces.count_faces(image.convert("RGB"))}


def test_the_columns_tell_people_and_banners_from_goods(made, tmp_path):
    (group,) = rows(made.plain, "groups")
    assert group["faces"] == [1, 0, 0, 0, 0, 0]
    assert [share > 0.02 for share in group["text_shares"]] == [False, True, *[False] * 4]
    export(made.plain, tmp_path, "--keep-pairs", "faces = 0 AND text_share < 0.02")
    kept = {pair["image_url"] for pair in rows(tmp_path, "alt_text")}
    assert kept == set(group["image_urls"][2:])


def test_no_face_rests_in_a_blurred_build_or_reaches_its_model(made):
    assert "report.html" in holders_of_faces(made.plain)
    assert not holders_of_faces(made.blurred)
    (before,), (group,) = rows(made.plain, "groups"), rows(made.blurred, "groups")
    assert faces.blurred(group["images"][0]["bytes"]).faces == 0
    for same in ("id", "faces", "original_sha256s"):
        assert group[same] == before[same]
    assert group["images"][1:] == before["images"][1:]
    shown = {line.split()[1] for line in (made.folder / "log").read_text().splitlines()}
    assert {sha256(faces.blurred(jpeg).jpeg) for jpeg in UNBLURRED} <= shown
    assert shown.isdisjoint(map(sha256, UNBLURRED))
    assert "were blurred" in (made.blurred / "README.md").read_text()


def test_a_block_list_names_a_blurred_photo_by_its_unblurred_hash(made, tmp_path):
    out = shutil.copytree(made.blurred, tmp_path / "out")
    (tmp_path / "list").write_text(sha256(UNBLURRED[0]))
    settings = scripted.settings(block=str(tmp_path / "list"), **BLUR)
    imgsum.build(made.folder / "crawl.warc", out, settings, workers=1)
    assert rows(out, "groups")[0]["original_sha256s"] == list(map(sha256, HATS[1:]))


def test_an_export_blurs_as_a_build_does_and_embeds_only_what_it_blurred(made, tmp_path, asked):
    group = export(made.plain, tmp_path / "out", "--blur-faces")
    assert group == rows(made.blurred, "groups")[0]
    assert asked() == [f"photo {group['image_sha256s'][0]}"]
    assert not holders_of_faces(tmp_path / "out")


def test_the_downloads_of_a_blurred_release_are_blurred_again(made, tmp_path, asked):
    export(made.blurred, tmp_path / "release", "--no-pixels")
    fetch = "--fetch", "--fetch-allow", "127.0.0.0/8"
    assert export(tmp_path / "release", tmp_path / "out", *fetch) == rows(made.blurred, "groups")[0]
    assert not asked() and not holders_of_faces(tmp_path / "out")
    with pytest.raises(imgsum.UsageError, match="blur_faces was settled by the build"):
        imgsum.export(tmp_path / "release", tmp_path / "raw", {"images": {"blur_faces": False}})


def test_a_download_is_blurred_though_another_dataset_has_it_blurred(made, tmp_path):
    sources, out = [tmp_path / "bare", tmp_path / "whole"], tmp_path / "out"
    imgsum.export(made.blurred, sources[0], NO_PIXELS, workers=1, keep_groups="false")
    imgsum.export(made.blurred, sources[1], workers=1, keep_pairs="false")
    imgsum.export(sources, out, {"fetch": {"enabled": True, "allow": ["127.0.0.0/8"]}}, workers=1)
    assert rows(out, "groups")[0]["images"] == rows(made.blurred, "groups")[0]["images"]
    shown = {sha256(pair["image"]["bytes"]) for pair in rows(out, "alt_text")}
    assert shown == set(rows(out, "groups")[0]["image_sha256s"])


def test_a_blurred_release_without_photos_merges_with_an_unblurred_dataset(made, tmp_path):
    export(made.blurred, tmp_path / "release", "--no-pixels", "--keep-pairs", "false")
    imgsum.export(made.plain, tmp_path / "pairs", keep_groups="false", workers=1)
    sources, out = [tmp_path / "release", tmp_path / "pairs"], tmp_path / "out"
    imgsum.export(sources, out, NO_PIXELS, workers=1)
    hashes = rows(made.blurred, "groups")[0]["image_sha256s"]
    assert rows(out, "groups")[0]["image_sha256s"] == hashes
    assert {pair["image_sha256"] for pair in rows(out, "alt_text")} == set(hashes)


def test_a_release_without_photos_is_blurred_only_with_its_downloads(made, tmp_path, asked):
    export(made.plain, tmp_path / "release", "--no-pixels")
    with pytest.raises(imgsum.UsageError, match="add --fetch to blur"):
        imgsum.export(tmp_path / "release", tmp_path / "out", BLUR)
    flags = "--blur-faces", "--fetch", "--fetch-allow", "127.0.0.0/8"
    group = export(tmp_path / "release", tmp_path / "out", *flags)
    assert group["images"] == rows(made.blurred, "groups")[0]["images"]
    assert asked() == [f"photo {group['image_sha256s'][0]}"]


def test_a_photo_on_which_the_detector_fails_is_dropped(made, tmp_path, monkeypatch):
    find_faces = faces.find_faces
    monkeypatch.setattr(
        faces,
        "find_faces",
        lambda image, side: 1 / 0 if image.width == 240 else find_faces(image, side),
    )
    probe = _probe(MODEL, sha256(MODEL), None, Settings(**BLUR))
    assert (probe.jpeg, probe.failure.reason) == (None, "faces_unchecked")
    assert len(export(made.plain, tmp_path, "--blur-faces")["images"]) == 5
    assert list(drops(tmp_path, "image").values()) == ["faces_unchecked"]


def test_a_machine_without_the_detector_refuses_to_blur(made, tmp_path, monkeypatch):
    monkeypatch.setattr(faces, "why_no_detector", lambda: "yuface is not installed")
    with pytest.raises(imgsum.UsageError, match="cannot blur faces: yuface is not installed"):
        imgsum.build(made.folder / "crawl.warc", tmp_path, scripted.settings(**BLUR))
    with pytest.raises(imgsum.UsageError, match="cannot blur faces"):
        imgsum.export(made.plain, tmp_path, BLUR)
