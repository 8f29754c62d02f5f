from io import BytesIO

import pytest
import torch
from PIL import Image
from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessorPil, ViTModel

from imgsum.models.local_vision import LocalVision
from imgsum.models.siglip.classifier import SafetyClassifier
from imgsum.models.siglip.identity import vision_identity
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from tests.models.drawn import drawn

CPU = torch.device("cpu")
PROCESSOR = ViTImageProcessorPil(size={"height": 32, "width": 32})


def save_classifier(folder, kind=ViTForImageClassification, seed=0, **more):
    torch.manual_seed(seed)
    config = ViTConfig(
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        image_size=32,
        initializer_range=0.2,
        id2label={0: "Porn", 1: "normal", 2: "hentai"},
        **more,
    )
    model = kind(config).eval()
    model.save_pretrained(folder)
    PROCESSOR.save_pretrained(folder)
    return model


def logits(model, photo):
    return model(**PROCESSOR(Image.open(BytesIO(photo)), return_tensors="pt")).logits[0].detach()


def test_the_unsafe_classes_add_up_to_the_score(tiny_siglip, tmp_path):
    model = save_classifier(tmp_path / "model")
    vision = LocalVision(
        VisionSettings(model=str(tiny_siglip[1]), batch_size=64),
        SafetySettings(classifier=str(tmp_path / "model"), unsafe_labels=["porn", "normal"]),
    )
    photos = [drawn("mug"), drawn("backpack", "#c8452f")]
    mug, broken, backpack = vision.annotate([photos[0], b"broken", photos[1]])
    expected = [1 - float(logits(model, photo).softmax(0)[2]) for photo in photos]
    assert abs(expected[0] - expected[1]) > 0.02
    assert [mug.unsafe, backpack.unsafe] == pytest.approx(expected, abs=0.005)
    assert broken.error


def test_a_multi_label_classifier_gives_its_highest_unsafe_class(tmp_path):
    model = save_classifier(tmp_path, problem_type="multi_label_classification")
    scores = SafetyClassifier(str(tmp_path), ["porn", "HENTAI"], CPU)([drawn("mug")])
    expected = float(logits(model, drawn("mug")).sigmoid()[[0, 2]].max())
    assert scores == pytest.approx([expected], abs=0.005)


def test_unsafe_labels_must_name_a_class(tmp_path):
    save_classifier(tmp_path)
    with pytest.raises(UsageError, match="which has: Porn, normal, hentai"):
        SafetyClassifier(str(tmp_path), ["nsfw"], CPU)


def test_a_model_with_no_trained_classes_is_refused(tmp_path):
    save_classifier(tmp_path, ViTModel)
    with pytest.raises(UsageError, match="is not trained to classify"):
        SafetyClassifier(str(tmp_path), ["porn"], CPU)


def test_a_folder_without_a_processor_is_refused(tmp_path):
    save_classifier(tmp_path)
    (tmp_path / "preprocessor_config.json").unlink()
    with pytest.raises(UsageError, match=r"safety\.classifier: cannot load"):
        SafetyClassifier(str(tmp_path), ["porn"], CPU)


def test_the_identity_follows_the_classifier_and_its_labels(tmp_path):
    first, second = str(tmp_path / "a"), str(tmp_path / "b")
    save_classifier(first)
    save_classifier(second, seed=1)
    choices = [
        SafetySettings(),
        SafetySettings(classifier=first),
        SafetySettings(classifier=second),
        SafetySettings(classifier=first, unsafe_labels=["hentai"]),
    ]
    assert len({str(vision_identity(VisionSettings(), safety)) for safety in choices}) == 4
