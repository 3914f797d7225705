"""The release gate: sends scenarios to a live server and judges its replies.

`runner` finds the server's dialects and gives each scenario a `Trial`. The scenario's verifier asks for replies
through that trial, which puts every one through the validator, and adds what only a comparison can show.

This file imports nothing, because pytest loads the plugin in this package on every run.
"""
