"""More questions about the training paragraphs, from a text-to-text model that is first tuned on the labelled ones."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from qanet_tf.formats.examples import Example
from qanet_tf.teaching.pretrained import batch_tokens, for_inference, has_bfloat16, load_pretrained, padded
from qanet_tf.text.sentences import SENTENCE_BREAK

log = logging.getLogger(__name__)

_WORD = re.compile(r"\w{4,}")
PROMPT_TOKENS, REPLY_TOKENS, ANSWER_WORDS = 160, 36, 4
BATCH = {"cuda": 256, "cpu": 32}
RATE, TOP_K = 1e-3, 30
ASKS = " question: "


class Sentence(NamedTuple):
    """It is context[start:end], and with the one before it context[before:end]."""

    before: int
    start: int
    end: int
    prompt: str


class Writer:
    """Given a sentence, the one before it and the title, it picks an answer, or none, and then asks for it."""

    def __init__(self, name: str, seed: int) -> None:
        self.model, self.tokenizer = load_pretrained(name, "AutoModelForSeq2SeqLM")
        self.seed, self.random, self.batch = seed, np.random.default_rng(seed), BATCH[self.model.device.type]

    def learn(self, examples: Sequence[Example], epochs: float) -> None:
        import torch

        torch.manual_seed(self.seed)
        model, sentences = self.model.train(epochs > 1), _sentences(examples)  # one pass needs no dropout
        prompts = self._encode([_prompt_of(e, sentences[e.context]) for e in examples], PROMPT_TOKENS)
        answers = (" ".join(e.answers[0].split()[:ANSWER_WORDS]) if e.answers else "none" for e in examples)
        replies = self._encode([a + ASKS + e.question for a, e in zip(answers, examples, strict=True)], REPLY_TOKENS)
        steps = int(np.ceil(epochs * len(examples) / self.batch))
        optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 30, 1 - step / steps))
        for rows in tqdm(itertools.islice(self._shuffled(prompts), steps), "Tuning the writer", steps, disable=None):
            labels = torch.from_numpy(padded([replies[row] for row in rows], -100)).to(model.device)
            with torch.autocast(model.device.type, torch.bfloat16, enabled=has_bfloat16(model)):
                loss = model(**self._inputs([prompts[row] for row in rows]), labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        log.info("Tuned the writer for %d steps, to a loss of %.2f.", steps, loss.item())

    def write(self, examples: Sequence[Example], count: int) -> dict[Example, slice]:
        """Up to `count` questions with no labels, and the passage that each is about. A long sentence gets more."""
        self.model, sentences = for_inference(self.model), _sentences(examples)
        sources = [(context, sentence) for context, each in sentences.items() for sentence in each]
        sizes = np.array([min(sentence.end - sentence.start, 400) for _, sentence in sources])
        prompts = self._encode([sentence.prompt for _, sentence in sources], PROMPT_TOKENS)
        wanted = self.random.choice(len(sources), count, p=sizes / sizes.sum())
        wanted = wanted[np.lexsort((wanted, np.array([len(prompt) for prompt in prompts])[wanted]))]
        written, size = [], batch_tokens(self.model) // 8
        for rows in tqdm(np.split(wanted, range(size, count, size)), "Writing questions", disable=None):
            distinct, copies = np.unique(rows, return_inverse=True)
            replies = self._sample(self._inputs([prompts[row] for row in distinct]), copies)
            texts = self.tokenizer.backend_tokenizer.decode_batch(replies)
            for row, reply, text in zip(rows.tolist(), replies, texts, strict=True):
                question = text.partition(ASKS)[2].strip()
                if _WORD.search(question) and self.tokenizer.eos_token_id in reply:
                    written.append((question, *sources[row]))
        return {Example("", question, context): slice(it.before, it.end) for question, context, it in written}

    def _sample(self, inputs: dict[str, Any], copies: np.ndarray) -> list[list[int]]:
        """Unlike `generate`, this encodes a prompt once for its copies, draws among the top k, and drops ended rows."""
        import torch

        model, chosen = self.model, torch.from_numpy(copies).to(self.model.device)
        encoded, mask = model.get_encoder()(**inputs)[0][chosen], inputs["attention_mask"][chosen]
        token = torch.full_like(chosen, model.config.decoder_start_token_id)[:, None]
        replies = token.new_full((len(token), REPLY_TOKENS), self.tokenizer.pad_token_id)
        rows, cache = torch.arange(len(token), device=token.device), None
        going = torch.ones_like(rows, dtype=torch.bool)
        for place in range(REPLY_TOKENS):
            output = model(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_input_ids=token,
                cache=cache,
                use_cache=True,
            )
            logits, candidates = output.logits[:, -1].topk(TOP_K, sorted=False)
            token = candidates.gather(1, torch.multinomial(logits.float().softmax(dim=1), 1))
            replies[rows[going], place] = token[going, 0]
            going, cache = going & (token[:, 0] != self.tokenizer.eos_token_id), output.cache
            if not going.any():
                break
            if going.float().mean() < 0.75:  # dropping them copies the cache
                cache.batch_select_indices(going.nonzero()[:, 0])
                rows, token, encoded, mask, going = (each[going] for each in (rows, token, encoded, mask, going))
        return replies.tolist()

    def _encode(self, texts: list[str], limit: int) -> list[list[int]]:
        return [each.ids[:limit] for each in self.tokenizer.backend_tokenizer.encode_batch_fast(texts)]

    def _inputs(self, prompts: list[list[int]]) -> dict[str, Any]:
        import torch

        ids = torch.from_numpy(padded(prompts, self.tokenizer.pad_token_id)).to(self.model.device)
        return {"input_ids": ids, "attention_mask": (ids != self.tokenizer.pad_token_id).long()}

    def _shuffled(self, prompts: list[list[int]]) -> Iterator[np.ndarray]:
        """Batches of like length, epoch after epoch."""
        lengths = np.array([len(prompt) for prompt in prompts])
        while True:
            order = np.argsort(lengths + self.random.uniform(0, 16, len(lengths)))
            batches = np.split(order, range(self.batch, len(order), self.batch))
            yield from (batches[index] for index in self.random.permutation(len(batches)))


def _sentences(examples: Sequence[Example]) -> dict[str, list[Sentence]]:
    sentences = {}
    for context, article in {example.context: example.article for example in examples}.items():
        edges = [0, 0, *(end.end() for end in SENTENCE_BREAK.finditer(context)), len(context)]
        title = article.replace("_", " ")
        sentences[context] = [
            Sentence(before, start, end, f"{title}: {context[start:end]} context: {context[before:start]}")
            for before, start, end in zip(edges, edges[1:], edges[2:], strict=False)
        ]
    return sentences


def _prompt_of(example: Example, sentences: list[Sentence]) -> str:
    """That of the answer's sentence or, where there is none, of the one with most of the question's words."""
    if example.answer_start is not None:
        return [it.prompt for it in sentences if it.start <= example.answer_start][-1]
    asked = set(_WORD.findall(example.question.lower()))
    shared = [len(asked.intersection(_WORD.findall(example.context[it.start : it.end].lower()))) for it in sentences]
    return sentences[np.argmax(shared)].prompt
