"""Pictures in TensorBoard."""

import io
from typing import Any

from PIL import Image
from tensorboard.compat.proto.summary_pb2 import Summary


def add_picture(writer: Any, tag: str, picture: bytes, step: int) -> None:
    """Add a PNG or GIF as it is encoded, so that a GIF still moves. Torch's ``add_video`` needs an old moviepy."""
    width, height = Image.open(io.BytesIO(picture)).size
    image = Summary.Image(height=height, width=width, colorspace=3, encoded_image_string=picture)
    writer._get_file_writer().add_summary(Summary(value=[Summary.Value(tag=tag, image=image)]), step)
    writer.flush()
