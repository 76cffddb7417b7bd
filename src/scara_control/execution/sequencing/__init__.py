"""Programs that react, run as a series of checked motions with decisions between them."""
