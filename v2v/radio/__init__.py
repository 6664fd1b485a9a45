"""IQ samples and flowgraphs. The only importer of GNU Radio; frames are opaque here."""
