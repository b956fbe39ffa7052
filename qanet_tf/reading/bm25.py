"""A BM25 index in memory, by Tantivy."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import cast

import tantivy
from tantivy import Occur, Query

# Each character of a script without spaces is a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
# These are common in questions and rare in text, so BM25 would take them for the topic.
_QUESTION_WORDS = "what which who whom whose when where why how many much do does did can i s".split()  # noqa: SIM905


class Bm25:
    def __init__(self, texts: Iterable[str]) -> None:
        self._analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.ascii_fold())
            .filter(tantivy.Filter.stopword("english"))
            .filter(tantivy.Filter.custom_stopword(_QUESTION_WORDS))
            .filter(tantivy.Filter.stemmer("english"))
            .build()
        )
        schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="words", index_option="freq")
        self._schema = schema.add_unsigned_field("number", fast=True).build()
        index = tantivy.Index(self._schema)
        index.config_reader("manual")  # so that no thread outlives the loading, and a fork is safe
        index.register_tokenizer("words", self._analyzer)
        # With one thread, ties break the same way each time.
        writer = index.writer(num_threads=1)
        for number, text in enumerate(texts):
            document = tantivy.Document(text=_normalised(text))
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def terms(self, text: str) -> list[str]:
        """The stems of its words, less the stop words."""
        return self._analyzer.analyze(_normalised(text))

    def search(self, terms: Iterable[str], k: int) -> dict[int, float]:
        """The scores of up to k texts that hold any of the terms, by their numbers, best first."""
        clauses = [(Occur.Should, Query.term_query(self._schema, "text", term, "freq")) for term in terms]
        hits = self._searcher.search(Query.boolean_query(clauses), k, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return {cast(int, number): score for number, (score, _) in zip(numbers, hits, strict=True)}

    def idf(self, term: str) -> float:
        count = self._searcher.doc_freq("text", term)
        return math.log(1 + (self._searcher.num_docs - count + 0.5) / (count + 0.5))


def _normalised(text: str) -> str:
    if text.isascii():
        return text
    text = text.encode(errors="replace").decode()  # Rust's strings cannot hold a lone surrogate
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text))
