"""What a person would read in a response."""

import html
import re

from django.utils.html import strip_tags


def text_of(response):
    return " ".join(html.unescape(strip_tags(response.text)).split())


def value_of(response, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', response.text)[1])


def next_page(response):
    found = re.search(r'rel="next" href="([^"]*)"', response.text)
    return found and response.request["PATH_INFO"] + html.unescape(found[1])
