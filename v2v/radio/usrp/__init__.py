"""USRPs, through gr-uhd. Nothing here has run on a radio: docs/usrp.md says how it is tested."""
