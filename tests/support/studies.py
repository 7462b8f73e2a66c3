from tests.support.objects import photo_object


def study_of(*pictures, **attributes):
    """Photo objects in one series."""
    first = photo_object(pictures[0], **attributes)
    shared = {"StudyInstanceUID": first.StudyInstanceUID, "SeriesInstanceUID": first.SeriesInstanceUID}
    rest = enumerate(pictures[1:], start=2)
    return [first, *(photo_object(it, InstanceNumber=number, **shared | attributes) for number, it in rest)]
