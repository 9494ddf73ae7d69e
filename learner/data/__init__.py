"""A decision as data: its schema, and how it is collected, packed, batched and replayed."""
