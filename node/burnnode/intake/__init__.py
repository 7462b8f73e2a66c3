"""What happens to a received object before its sender hears Success: check, route, keep, record."""
