import pytest

from imgsum.filters.text.profanity import has_profanity_list, is_profane


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Tasse SCHEISSE Montag"),
        ("fr", "Mug Putain de lundi"),
        ("es", "Juguetes sexuales"),
        ("ru", "Футболка «ЗАЁБАЛО»"),
        ("tr", "SİKTİR tişört"),
        ("ar", "أفلام إباحية"),
        ("ja", "大人のおもちゃ通販"),
        ("zh", "他妈的马克杯"),
        ("ko", "씨발놈 티셔츠"),
        ("th", "เสื้อลายควยสีดำ"),
        ("ja", "Fuckシャツ"),
        ("sv", "Fuck cancer armband"),
        ("sw", "Fuck mugs"),
    ],
)
def test_profanity_is_found_in_the_page_s_language_and_in_english(language, text):
    assert is_profane(text, language)


@pytest.mark.parametrize(
    ("text", "harmless", "profane"),
    [
        ("Slut i lager", "sv", "en"),
        ("Livraison sans retard", "fr", "en"),
        ("Reloj con la hora", "es", "sv"),
        ("Kut dari kayu", "id", "nl"),
        ("Pula travel guide", "en", "ro"),
    ],
)
def test_a_word_is_judged_in_its_own_language(text, harmless, profane):
    assert (is_profane(text, harmless), is_profane(text, profane)) == (False, True)


@pytest.mark.parametrize(
    ("language", "goods"),
    [
        ("de", "Barsch Köder, Marschgepäck, Sextant, Muschel"),
        ("fr", "Salopette en jean, Pique-nique, Godet, Cocotte, Computer"),
        ("es", "Computadoras, Cono de helado, Concha de mar, Follaje"),
        ("ru", "Хлеб, Мебель, Сабля, Сукно, Страхуем, Гребной тренажер, Рубля"),
        ("ja", "ユニセックスTシャツ, パチンコ台"),
        ("zh", "黑色情侣装, 八口交换机, 姜黄片"),
        ("vi", "Đu đủ, Lồng chim, Đĩa sứ, Bưởi"),
    ],
)
def test_goods_are_not_profane(language, goods):
    assert [name for name in goods.split(", ") if is_profane(name, language)] == []


def test_a_language_without_a_list_is_known():
    assert [has_profanity_list(code) for code in ("en", "de", "sw")] == [True, True, False]
