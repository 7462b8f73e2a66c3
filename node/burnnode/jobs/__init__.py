"""Durable work: analyze an image, publish a study, deliver results."""
