"""Image files, as a viewer shows them: upright, in 8-bit RGB, and on white where they are transparent."""

import os
import warnings
from typing import Any

import numpy as np

from textwren.errors import DataError, import_extra
from textwren.formats.streams import StrPath


def check_picture(path: StrPath) -> None:
    if not os.path.isfile(path):
        raise DataError(f"The image {os.fspath(path)} doesn't exist, or isn't a file. Check its name and folder.")


def _eight_bit(values: np.ndarray) -> np.ndarray:
    """Pillow's own conversion clips at 255, which turns a 16-bit picture white."""
    values, is_float = np.nan_to_num(values.astype(np.float32)), values.dtype.kind == "f"
    white = (1 if values.max() <= 1 else 255) if is_float else 65535
    return (values * (255 / max(white, values.max()))).clip(0, 255).round().astype(np.uint8)


def read_picture(path: StrPath) -> Any:
    """A Pillow image."""
    import_extra("PIL", "Reading images needs Pillow", "images")
    from PIL import Image, ImageOps

    check_picture(path)
    name = os.fspath(path)
    Image.init()
    formats = [each for each in Image.ID if each != "EPS"]  # which is a program, run by Ghostscript
    try:
        # Pillow warns of odd EXIF fields and of large photographs, and reads both.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith(("I", "F")):
                image = Image.fromarray(_eight_bit(np.asarray(image)))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return image.convert("RGB")
    except Image.DecompressionBombError:
        most = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise DataError(f"The image {name} has more than {most:,} pixels. Scale it down.") from None
    except Image.UnidentifiedImageError:
        raise DataError(f"{name} isn't an image of a kind that can be read. Save it as JPEG or PNG.") from None
    except PermissionError as error:
        raise DataError(f"The image {name} can't be read: {error.strerror}.") from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise DataError(f"The image {name} is cut short or damaged ({error}). Copy or download it again.") from None
