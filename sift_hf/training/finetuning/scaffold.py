"""The paper's scaffold (Swayamdipta et al. 2018): a parsing loss on a graph bank, over the classifier's encoder."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, TrainingArguments

from ...modeling.configuration_parser import BiaffineParserConfig
from ...modeling.errors import at
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.parser_arc_scoring import ArcScoring, average_words
from ...modeling.parser_inputs import WordEncoder
from ...modeling.processing_sift import SemanticGraphProcessor
from ..parsers.examples import (
    BankSentence,
    ParserCollator,
    choose_structure,
    find_relations,
    make_batches,
    read_banks,
    to_sentence,
)

_WORDPIECES_PER_EXAMPLE = 30  # so that a step parses about one sentence for each of the task's examples


class ScaffoldBank(NamedTuple):
    sentences: list[BankSentence]
    config: BiaffineParserConfig


def read_scaffold_bank(files: list[str] | None) -> ScaffoldBank | None:
    if not files:
        return None
    with at("--graph_bank"):
        [banks] = read_banks(".", files)
        _, structure = choose_structure(banks, None)
        sentences = [found for bank in banks.values() for row in bank if (found := to_sentence(*row, structure)).words]
        relations = find_relations(sentences)
    return ScaffoldBank(sentences, BiaffineParserConfig(relations=relations, structure=structure))


class Scaffold(nn.Module, ArcScoring):
    """While attached it is part of the model, so the Trainer optimises, distributes and checkpoints it."""

    def __init__(
        self, bank: ScaffoldBank, processor: SemanticGraphProcessor, weight: float, args: TrainingArguments
    ) -> None:
        super().__init__()
        self.config, self.weight = bank.config, weight
        self.rank, self.world_size = args.process_index, args.world_size
        self.add_scorers(processor.config.hidden_size)
        for scorer in (self.arc_scorer, self.label_scorer):
            nn.init.zeros_(scorer.weight)
        encode = WordEncoder(deepcopy(processor.tokenizer.backend_tokenizer), processor.config.max_positions)
        self.collate = ParserCollator(encode, bank.config.relations)
        tokens = _WORDPIECES_PER_EXAMPLE * args.per_device_train_batch_size
        self.batches = make_batches(bank.sentences, encode, tokens, args.seed)

    def attach_to(self, model: nn.Module) -> None:
        model.scaffold = self
        self.hook = model.register_forward_hook(_add_parsing_loss)

    def detach_from(self, model: nn.Module) -> None:
        self.hook.remove()
        del model.scaffold

    def forward(self, encoder: PreTrainedModel) -> Tensor:
        """The weighted loss on a random batch. PyTorch's generator draws it, because checkpoints restore that."""
        batch = self.batches[torch.randint(len(self.batches), (self.world_size,))[self.rank]]
        inputs = {name: tensor.to(self.arc_scorer.weight.device) for name, tensor in self.collate([batch]).items()}
        word_ids = inputs["word_ids"]
        states = encoder(input_ids=inputs["input_ids"], attention_mask=word_ids >= 0).last_hidden_state
        words = self.dropout(average_words(states, word_ids))
        return self.weight * self.loss(self.score_arcs(words), words, word_ids, inputs["labels"])


def _add_parsing_loss(model: SemanticGraphForSequenceClassification, _: Sequence[Any], output: Any) -> None:
    if model.training:
        output.loss = output.loss + model.scaffold(model.base_model)
