import pickle

import cv2
import numpy as np
import PIL.Image
import pytest

from burnnode.api import Tissue
from burnnode.demo.synthetic import draw_burn
from burnnode.research.manifest import ManifestError, read_manifest, read_manifests
from tests.support.objects import photo_object, save

PHOTO, BURN = draw_burn(120, 160, 0)
PAINT = BURN.astype(np.uint8)
CLEAN = """image,label,patient,split,ventilation_days
images/a.png,full-thickness,p1,train,3
images/b.png,full-thickness,p1,train,
images/c.png,superficial,p2,val,14
images/d.png,full-thickness,p3,test,2
"""


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "images").mkdir()
    for name in "abcd":
        PIL.Image.fromarray(PHOTO).save(tmp_path / "images" / f"{name}.png")

    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def masks(manifest, tmp_path):
    def read(*pictures, suffix="png"):
        lines = ["image,mask"]
        for name, picture in zip("abcd", pictures, strict=False):
            picture = PIL.Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
            picture.save(tmp_path / f"{name}.{suffix}")
            lines.append(f"images/{name}.png,{name}.{suffix}")
        return [example.read_mask() for example in read_manifest(manifest("\n".join(lines)))]

    return read


def facts(examples):
    return [(each.path.name, each.label, each.patient, each.split, each.columns) for each in examples]


def with_palette(indices, *colours):
    picture = PIL.Image.fromarray(indices)
    picture.putpalette([level for colour in colours for level in colour])
    return picture


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        "Image, and its label\n\nExported on Monday,,,,\n" + CLEAN,
        CLEAN + CLEAN,
        CLEAN + "images/a.png,Full thickness,P1,Train,3",
        CLEAN.replace("images/", ".\\images\\"),
        CLEAN.replace(
            "image,label,patient,split,ventilation_days", 'Image,"LABEL",Patient ID,Split,Ventilation days'
        ),
        CLEAN.replace("full-thickness,p3", "Full Thickness,P3"),
        CLEAN.replace("train,\n", "Training,N/A\n").replace("val,", "Validation set,"),
        CLEAN.replace("train,\n", "train\n"),
    ],
    ids=range(16),
)
def test_manifest_reads_the_same_however_it_was_saved(manifest, content):
    assert facts(read_manifest(manifest(content))) == [
        ("a.png", "full-thickness", "p1", "train", {"ventilation_days": "3"}),
        ("b.png", "full-thickness", "p1", "train", {"ventilation_days": ""}),
        ("c.png", "superficial", "p2", "val", {"ventilation_days": "14"}),
        ("d.png", "full-thickness", "p3", "test", {"ventilation_days": "2"}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("c.png", "z.png"), "line 4: there is no image 'images/z.png'"),
        (CLEAN.replace("images/c.png", ""), "line 4: the image is empty"),
        (CLEAN.replace("val", "maybe"), "line 4: the split is 'maybe'; write train, val or test"),
        (CLEAN.replace("14", "1,5"), "line 4: '5' is past the last column"),
        (CLEAN.replace("c.png", "a.png"), "line 4: 'images/a.png' has other values at .*line 2"),
        (CLEAN.replace("superficial", "x" * 70), "line 4: the label cannot go into a report"),
        (CLEAN.replace(",14", ',"14'), "line 4: .*quote"),
        (CLEAN.replace("split", "Label"), "line 1: two columns mean 'label'"),
        (CLEAN.replace("image,", "thing,"), "no column named image"),
        (CLEAN.encode("utf-16"), 'save it as "CSV UTF-8"'),
        ("image,label\n", "has no images"),
    ],
    ids=range(11),
)
def test_mistake_is_named_with_its_line(manifest, content, message):
    with pytest.raises(ManifestError, match=message):
        read_manifest(manifest(content))


def test_without_patients_each_image_is_its_own(manifest):
    first, second = read_manifest(manifest("image\nimages/a.png\nimages/b.png"))
    assert first.patient != second.patient
    assert (first.label, first.split, first.read_mask) == (None, None, None)


def test_patient_is_one_however_the_accents_are_encoded(manifest):
    first, second = read_manifest(manifest("image,patient\nimages/a.png,Zo\u00eb\nimages/b.png,zoe\u0308"))
    assert first.patient == second.patient


def test_labels_have_one_spelling_across_manifests(manifest):
    first = manifest("image,label\nimages/a.png,SPT\nimages/b.png,SPT", "first.csv")
    second = manifest("image,label\nimages/c.png,spt\nimages/d.png,2.0", "second.csv")
    assert [example.label for example in read_manifests([first, second])] == ["SPT", "SPT", "SPT", "2"]


def test_dicom_image_is_read_with_its_kind_even_in_another_process(manifest, tmp_path):
    save(photo_object(PHOTO), tmp_path / "IM1")
    (example,) = read_manifest(manifest("image\nIM1"), "bronchoscopy")
    image = pickle.loads(pickle.dumps(example)).read_image()
    assert np.array_equal(image.pixels, PHOTO)
    assert image.kind == "bronchoscopy"


def test_folders_give_splits_labels_and_patients(tmp_path):
    for name in ["train/deep/Anna/1.JPG", "Validation/shallow/2.png", "train/deep/.hidden.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(PHOTO).save(tmp_path / name)
    (tmp_path / "train/deep/Thumbs.db").write_text("not an image")
    assert sorted(facts(read_manifest(tmp_path))) == [
        ("1.JPG", "deep", "anna", "train", {}),
        ("2.png", "shallow", str(tmp_path / "Validation/shallow/2.png"), "val", {}),
    ]


def test_folder_of_images_and_masks_is_not_taken_for_classes(manifest, tmp_path):
    manifest(CLEAN, "sheet.csv")
    with pytest.raises(ManifestError, match=r"'images' is no class; give --data .*sheet\.csv"):
        read_manifest(tmp_path)


def test_record_number_names_the_patient_unless_another_column_does(manifest):
    (alone,) = read_manifest(manifest("Image;Mask file;MRN\nimages/a.png;images/b.png;17"))
    (beside,) = read_manifest(manifest("image,patient,mrn\nimages/a.png,p1,17"))
    assert (alone.patient, beside.patient) == ("17", "p1")
    assert alone.read_mask


BINARY_FORMS = {
    "ones": PAINT,
    "255": PAINT * 255,
    "one bit": BURN,
    "16 bits": PAINT.astype(np.uint16) * 65535,
    "white": np.dstack([PAINT * 255] * 3),
    "red": np.dstack([PAINT * 128, PAINT * 0, PAINT * 0]),
    "black layer": np.dstack([PAINT * 0] * 3 + [PAINT * 255]),
    "palette": with_palette(PAINT, (0, 0, 0), (128, 0, 0)),
    "reversed palette": with_palette(1 - PAINT, (255, 255, 255), (0, 0, 0)),
    "double size": PAINT.repeat(2, 0).repeat(2, 1),
}


@pytest.mark.parametrize("form", BINARY_FORMS)
def test_binary_mask_leaves_the_rest_as_not_burn(masks, form):
    assert np.array_equal(masks(BINARY_FORMS[form])[0], np.where(BURN, Tissue.BURN, Tissue.NOT_BURN))


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "i4", "f4"])
@pytest.mark.parametrize("top", [1, 255])
def test_tiff_mask_is_read_in_any_number_format(masks, dtype, top):
    (mask,) = masks((PAINT * top).astype(dtype), suffix="tif")
    assert np.array_equal(mask == Tissue.BURN, BURN)


def test_tiff_mask_of_shares_is_cut_at_half(masks):
    (mask,) = masks(cv2.GaussianBlur(PAINT * np.float32(0.9), (3, 3), 0), suffix="tif")
    assert ((mask == Tissue.BURN) != BURN).mean() < 0.005


def test_mask_of_several_pages_is_refused(manifest, tmp_path):
    page = PIL.Image.fromarray(PAINT)
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    with pytest.raises(ManifestError, match="several pages"):
        read_manifest(manifest("image,mask\nimages/a.png,stack.tif"))[0].read_mask()


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_soft_edges_are_cut_at_half(masks, suffix):
    (mask,) = masks(cv2.GaussianBlur(PAINT * 255, (3, 3), 0), suffix=suffix)
    assert ((mask == Tissue.BURN) != BURN).mean() < 0.005


def test_mask_of_skin_alone_is_not_a_burn_among_three_class_masks(masks):
    classes = PAINT + 1
    classes[:10] = 0
    coloured = with_palette(classes, (0, 0, 0), (0, 255, 0), (255, 0, 0))
    assert np.array_equal(masks(PAINT, coloured, classes), [PAINT, classes, classes])


@pytest.mark.parametrize("levels", [(128, 255), (1, 255), (2, 3)])
def test_mask_with_unknown_classes_is_refused(masks, levels):
    with pytest.raises(
        ManifestError, match=f"line 2: mask 'a.png': it has regions of {levels[0]}, {levels[1]}"
    ):
        masks(np.where(BURN, levels[1], levels[0]).astype(np.uint8))


def test_turned_mask_is_refused(masks):
    with pytest.raises(ManifestError, match="120x160 but its image is 160x120"):
        masks(PAINT.T)
