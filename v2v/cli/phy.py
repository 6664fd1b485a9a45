"""`v2v phy`: frames to and from SigMF recordings."""

import typer

app = typer.Typer(no_args_is_help=True, help="Turn frames into IQ recordings, and back.")
