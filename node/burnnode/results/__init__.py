"""Masks and findings, measured, drawn and written: one path for an analyzer and a reviewer alike."""
