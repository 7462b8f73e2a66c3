"""Reading and writing DICOM objects."""

import logging
import warnings

from pydicom import config

# pydicom quotes the values that it dislikes, and those may be a patient's name. It does so whenever a
# value is first used, so it cannot be quietened only around the reading.
config.settings.reading_validation_mode = config.IGNORE
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module=r"pydicom\.")
