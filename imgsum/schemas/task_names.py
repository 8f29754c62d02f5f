"""The tasks that an export can write."""

from enum import StrEnum
from typing import NamedTuple


class Task(StrEnum):
    SUMMARIZE = "summarize"
    CAPTION = "caption"
    ODD_ONE_OUT = "odd_one_out"
    CHOOSE_PHOTO = "choose_photo"
    CHECK_CAPTION = "check_caption"
    SAME_PRODUCT = "same_product"


class About(NamedTuple):
    asks: str
    needs: str
    min_photos: int


_OTHER_GOODS = "and embedded photos of other goods in the same split"
ABOUT_TASKS = {
    Task.SUMMARIZE: About("The summary of a set of photos", "groups", 2),
    Task.CAPTION: About("The caption of a photo", "pairs or products", 1),
    Task.ODD_ONE_OUT: About("Which photo is not of the set", f"groups, {_OTHER_GOODS}", 3),
    Task.CHOOSE_PHOTO: About(
        "Which photo a caption describes", f"pairs or products, {_OTHER_GOODS}", 2
    ),
    Task.CHECK_CAPTION: About(
        "Whether a caption describes a photo", f"pairs or products, {_OTHER_GOODS}", 1
    ),
    Task.SAME_PRODUCT: About(
        "Whether two photos show one product",
        "products with several embedded views, from --recipe full",
        2,
    ),
}
