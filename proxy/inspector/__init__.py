"""A page that shows exchanges: served by `routes`, or written as one file by `page`, which needs no aiohttp."""
