"""The ADBC drivers that are installed with the tests."""

import sys
from urllib.parse import quote, urlencode

# How bowshot finds drivers that pip has installed.
DRIVERS = {"VIRTUAL_ENV": sys.prefix}


def adbc_url(driver, **options):
    return f"adbc://{driver}?{urlencode(options, quote_via=quote)}"


def through_driver(url):
    return f"{url}?use_adbc=true"
