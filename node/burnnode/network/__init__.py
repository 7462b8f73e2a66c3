"""DICOM on the wire: the listener and the senders."""
