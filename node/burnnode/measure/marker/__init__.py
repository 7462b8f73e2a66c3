"""Printed markers that give a photo its scale: AprilTag 36h11, whose id is its side in millimetres."""
