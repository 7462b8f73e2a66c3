"""What several tests share: sample objects, real servers, and the rule for skipping."""
