"""SIFT: a text encoder with a relational graph network over each text's semantic graph (Wu, Peng and Smith 2021)."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import RobertaModel, RobertaPreTrainedModel
from transformers.loss.loss_utils import ForSequenceClassificationLoss
from transformers.modeling_outputs import SequenceClassifierOutput

from .checkpoint_loading import SiftPreTrainedModel
from .configuration_sift import SemanticGraphAnyEncoderConfig, SemanticGraphConfig, SiftConfigBase
from .encoder_backbone import build_backbone
from .encoder_running import Encoded, run_encoder
from .errors import InputError
from .graph import Parser, check_formalism
from .judge_layers import Judge
from .layers_graph_encoder import GraphEncoder
from .layers_heads import FusionHead, HeadInputs, PlainHead
from .layers_initialisation import initialise_own_layer, initialise_weights
from .layers_node_inputs import average_concepts, average_wordpieces, widened
from .match_evidence import evidence_of
from .match_findings import NUM_MARKS
from .match_layers import Marks, Matcher, Mix
from .match_lexicon import word_lists
from .parser_carried import CarriedParser
from .verifier_layers import WordHead, word_loss
from .verifier_marks import Mark

HEADS = {head.attribute: head for head in (PlainHead, FusionHead, Matcher, Judge)}

_NO_GRAPHS = "this model needs graphs: make its inputs with SemanticGraphProcessor, not a tokenizer"
_NO_TEXT = "this model needs the text: make its inputs with SemanticGraphProcessor, not a tokenizer"
_NO_LABELS = (
    "in training, the light variant needs labels for its graph loss; "
    "with label_smoothing_factor or compute_loss_func, the Trainer keeps them from the model"
)
_NO_MATCHER = (
    "gradient steps do not fit a judge, a matcher, or its mix with an encoder. Train this model with "
    "sift_hf.finetune(train_dataset=…, {option}, …), which takes the Trainer's arguments and callbacks too"
)
NO_FSDP = (
    "FSDP is not supported: it gathers a module's weights only around its forward, and a carried parser and the "
    "matcher's fit use theirs outside it. Use DDP, which is what `accelerate launch --multi_gpu` does"
)


@dataclass
class SemanticGraphOutput(SequenceClassifierOutput):
    """Nodes are in the order of `graph_nodes`, and padding has zeros."""

    node_states: Tensor | None = None  # [batch, node, graph_dim], after the last graph layer
    pair_attention: Tensor | None = None  # [batch, node, node]; a row sums to 1 over the other graph's nodes
    word_logits: Tensor | None = None  # [batch, wordpiece]: a verifier's log-odds that it is unsupported


class SemanticGraphForSequenceClassification(SiftPreTrainedModel):
    """Classifies or scores a text, or a pair of texts, with their graphs. `SemanticGraphProcessor` makes its inputs."""

    config: SemanticGraphAnyEncoderConfig
    config_class: type[SiftConfigBase] = SemanticGraphAnyEncoderConfig
    base_model_prefix = "backbone"
    accepts_loss_kwargs = False  # the loss is a batch's mean; the Trainer must scale it for gradient accumulation
    supports_gradient_checkpointing = True
    _supports_sdpa = _supports_flash_attn = _supports_flex_attn = True  # the encoder refuses what it lacks
    _no_split_modules = ["GraphEncoder", "FusionHead", "PlainHead", "Matcher", "Judge", "CarriedParser"]  # noqa: RUF012
    _keep_in_fp32_modules_strict = [r"parser\.*weight", r"parser\.*bias"]  # noqa: RUF012
    _keys_to_ignore_on_load_unexpected = ["lm_head", "pooler", "^scaffold", r"\.lora_", "int8_scale$"]  # noqa: RUF012

    def __init__(self, config: SiftConfigBase) -> None:
        config.check()
        if config.has_matcher or config.is_judge:
            config.evidence_families = [family.name for family in evidence_of(config).families if config.has_matcher]
        config.lexicon = dict(word_lists(config.lexicon)) if config.has_lexicon else None
        super().__init__(config)
        if config.has_encoder:
            self.add_module(self.base_model_prefix, self._build_backbone())
        else:
            self._keys_to_ignore_on_load_unexpected = [".*"]
        if config.has_graph_layers:
            self.graph_encoder = GraphEncoder(config, self.make_graph_layer)
        self._head_names = _predicting_heads(config)
        for name in filter(None, (config.variant_spec.training_head, *self._head_names)):
            self.add_module(name, HEADS[name](config))
        if config.graph_matching:
            self.matcher, self.mix = Matcher(config), Mix()
        if config.is_verifier:
            self.word_head = WordHead(config.hidden_size, config.num_labels)
        count = len(Mark) if config.is_verifier else NUM_MARKS
        self.marks = Marks(count, self.get_input_embeddings().weight.shape[1]) if config.has_marks else None
        self.parser: CarriedParser | None = None
        if config.parser_config:
            self._carry(CarriedParser.from_config_dict(config.parser_config))
        self.name_remote_code()
        if not config.is_finetuned:
            self._expect_new_head()
        self.post_init()
        self.train()

    def make_graph_layer(self, width: int, num_relations: int) -> nn.Module | None:
        """Override this to use a PyG layer of your own, from `width` to `width`, in place of `config.graph_layer`.

        It is called as `layer(x, edge_index)`, and with `edge_type` too if it takes that.
        """
        return None

    def _build_backbone(self) -> nn.Module:
        return build_backbone(self.config)

    def _expect_new_head(self) -> None:
        """From an encoder, transformers should report as missing only what that ought to have."""
        encoder = next(path for path, module in self.named_modules() if module is self.base_model)
        if self.config.keeps_head:
            self._keys_to_ignore_on_load_missing = [rf"^(?!{self.base_model_prefix}\.|classifier\.)"]
        else:
            self._keys_to_ignore_on_load_missing = [rf"^(?!{encoder}\.)", r"\.pooler\."]
            self._keys_to_ignore_on_load_unexpected = [*self._keys_to_ignore_on_load_unexpected, "^classifier"]

    @property
    def base_model(self) -> Any:
        """The bare encoder, even where it is held inside its architecture's own classifier."""
        return getattr(self, self.base_model_prefix).base_model if self.config.has_encoder else self

    def get_input_embeddings(self) -> Any:
        return self.base_model.get_input_embeddings() if self.config.has_encoder else None

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        return self.base_model.resize_token_embeddings(*args, **kwargs)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.config.encoder_mode != "finetune":  # here, because `from_pretrained` unfreezes what it loads
            getattr(self, self.base_model_prefix).eval().requires_grad_(False)
        if self.config.graph_matching:  # it is fitted apart, and has no part in the training loss
            self.matcher.requires_grad_(False)
        return self

    def _init_weights(self, module: nn.Module) -> None:
        if not initialise_weights(module, self.config, self._zeroed_layers()):
            super()._init_weights(module)

    def _zeroed_layers(self) -> list[nn.Module | None]:
        """Beside a classifier's own head these start at zero, so that the model starts with that one's logits."""
        if self.config.is_judge:  # until it is fitted
            return [self.judge.out_proj]
        if self.config.is_verifier:
            return [self.marks]
        if not self.config.keeps_head:
            return []
        added = self._head_names if self.config.has_stock_head else self._head_names[1:]
        return [self.marks, *(getattr(self, name).out_proj for name in added)]

    def initialize_weights(self) -> None:
        super().initialize_weights()
        for module in self.modules():
            initialise_own_layer(module, self.make_graph_layer)

    def set_parser(self, parser: Parser) -> None:
        """Carry a frozen copy of a biaffine parser, so that the saved model takes raw text. `None` removes it."""
        carried = None if parser is None else CarriedParser.copy_of(parser).to(self.device)
        if self.config.variant_spec.reads_parser_states and self.parser is not None:
            if carried is None or carried.fingerprint != self.parser.fingerprint:
                raise InputError("the hidden variant's weights fit the states of its own parser, and of no other")
            return
        if carried is not None:
            check_formalism(carried.formalism, self.config.formalism)
            self.config.formalism = carried.formalism
        self._carry(carried)
        self.config.parser_config = None if carried is None else carried.config.to_diff_dict()

    def _carry(self, parser: CarriedParser | None) -> None:
        self.parser = parser
        if parser is not None and self.config.variant_spec.reads_parser_states:
            self.parser_projection = nn.Linear(parser.config.encoder_config.hidden_size, self.config.graph_dim)
            self.parser_projection.to(self.get_input_embeddings().weight)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        graph_nodes: Tensor | None = None,
        graph_edges: Tensor | None = None,
        graph_concepts: Tensor | None = None,
        labels: Tensor | None = None,
        text_characters: Tensor | None = None,
        encoder_states: Tensor | None = None,
        parser_states: Tensor | None = None,
        output_node_states: bool = False,
        output_pair_attention: bool = False,
        match_evidence: Tensor | None = None,
        match_marks: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        encoder_logits: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        nli_tokens: Tensor | None = None,
        sentence_tokens: Tensor | None = None,
        judge_features: Tensor | None = None,
        word_targets: Tensor | None = None,
        output_word_logits: bool = False,
    ) -> Any:
        """The graph, match and character tensors are padded at the end with rows of -1. A pair's texts share them.

        Args:
            input_ids, attention_mask, token_type_ids: [batch, wordpiece]
            inputs_embeds: [batch, wordpiece, embedding], in place of `input_ids`.
            graph_nodes: [batch, node, 3]: first wordpiece, one past the last, and which text (0 or 1).
            graph_edges: [batch, edge, 3]: source node, target node, relation id.
            graph_concepts: [batch, piece, 2]: an unanchored node, and a token id of its concept.
            match_evidence: [batch, feature, 2]: a feature of the matcher's, and its count.
            match_marks: [batch, mark, 2]: a wordpiece's position, and a mark on it.
            word_targets: [batch, target, 2]: for a verifier, a wordpiece's position, and 1 if it is unsupported.
            nli_tokens, sentence_tokens: [batch, token, 4]: for the judge, a part, a window, a token id and its type.
            labels: [batch] class ids or scores, or [batch, label] zeros and ones.
            text_characters: [batch, character, 2]: a code point, and which text. For the hidden variant's parser.
            encoder_states, encoder_logits, parser_states, judge_features: What the frozen parts gave beforehand.
            output_hidden_states, output_attentions: The encoder's.
        """
        config = self.config
        training_head = config.variant_spec.training_head if self.training else None
        shows_nodes = output_node_states or output_pair_attention
        reads_nodes = shows_nodes or bool(training_head) or (config.has_graph_layers and config.needs_graphs)
        self._check_inputs(reads_nodes, graph_nodes, graph_edges, match_evidence, match_marks, labels)

        # Encode.
        encoded, features = Encoded(encoder_states, encoder_logits), HeadInputs(match_evidence=match_evidence)
        if config.has_encoder:
            if encoder_states is None:
                encoded = self.encode(
                    input_ids,
                    attention_mask,
                    graph_nodes if reads_nodes else None,
                    graph_concepts,
                    match_marks=match_marks,
                    token_type_ids=token_type_ids,
                    inputs_embeds=inputs_embeds,
                    output_hidden_states=_or_default(output_hidden_states, config.output_hidden_states),
                    output_attentions=_or_default(output_attentions, config.output_attentions),
                )
            # Not `self.dtype`, which looks for parameters: a replica of `nn.DataParallel` has none.
            states = encoded.states.to(self.get_input_embeddings().weight.dtype)
            features = features._replace(first_token=states[:, 0])
        elif config.is_judge:
            if judge_features is None and nli_tokens is None:
                raise InputError(_NO_TEXT)
            judged = self.judge.encode(nli_tokens, sentence_tokens) if judge_features is None else judge_features
            features = features._replace(judge_features=judged)

        # The graph step.
        graphs = None
        if reads_nodes and graph_nodes is not None:
            graphs = self.graph_encoder(states[:, 1:], graph_nodes[..., 2], graph_edges, output_pair_attention)
            features = features._replace(text_vectors=graphs.pooled)
        elif config.variant_spec.reads_parser_states:
            pooled = self.pool_parser_states(text_characters) if parser_states is None else parser_states
            features = features._replace(text_vectors=self.parser_projection(pooled.to(states.dtype)).relu())

        # The heads.
        logits = self._classify(features, encoded.logits)
        word_logits = None
        if config.is_verifier:
            logits, word_logits = self.word_head(states, logits, match_marks)
        loss = None if labels is None else self.loss(logits, labels)
        if loss is not None and word_logits is not None and word_targets is not None:
            loss = loss + word_loss(word_logits, word_targets)
        if training_head and loss is not None and labels is not None:
            graph_loss = self.loss(getattr(self, training_head)(features), labels)
            loss = loss.lerp(graph_loss.to(loss.device), config.graph_loss_weight)

        output = SemanticGraphOutput(
            loss=loss,
            logits=logits,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
            node_states=graphs.node_states if graphs and output_node_states else None,
            pair_attention=graphs.pair_attention if graphs and output_pair_attention else None,
            word_logits=word_logits if output_word_logits else None,
        )
        return output if _or_default(return_dict, config.return_dict) else output.to_tuple()

    def _check_inputs(self, reads_nodes: bool, nodes: Any, edges: Any, evidence: Any, marks: Any, labels: Any) -> None:
        config = self.config
        if type(self).__name__.startswith("FSDP"):  # `fully_shard` renames the class
            raise InputError(NO_FSDP)
        if self.training and config.variant_spec.training_head and labels is None:
            raise InputError(_NO_LABELS)
        if reads_nodes and not config.has_graph_layers:
            raise InputError(f"the {config.sift_variant} variant has no graph layers, so no nodes to return")
        solved = self.judge if config.is_judge else getattr(self, "matcher", None)
        if self.training and labels is not None and solved is not None and not solved.is_fitted:
            option = "graph_matching=True" if config.graph_matching else f'sift_variant="{config.sift_variant}"'
            raise InputError(_NO_MATCHER.format(option=option))
        needed = [(reads_nodes, nodes), (reads_nodes, edges), (config.has_matcher, evidence), (config.has_marks, marks)]
        if any(is_needed and given is None for is_needed, given in needed):
            raise InputError(_NO_GRAPHS)

    def _classify(self, features: HeadInputs, stock_logits: Tensor | None) -> Tensor:
        parts = [getattr(self, name)(features) for name in self._head_names]
        if stock_logits is not None:
            parts.append(stock_logits)
        logits = sum((part.to(parts[0]) for part in parts[1:]), start=parts[0])
        # The encoder trains on its own logits. Trained on top of the matcher's, it would learn only to overrule them.
        if self.config.graph_matching and not self.training:
            return self.mix(logits, self.matcher(features))
        return logits

    def encode(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        graph_nodes: Tensor | None = None,
        graph_concepts: Tensor | None = None,
        *,
        match_marks: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        **outputs: bool,
    ) -> Encoded:
        """All that the heads take from the encoder. Its `states` are the first token's, then each node's.

        A verifier's are every wordpiece's.
        """
        if (input_ids is None) == (inputs_embeds is None):
            raise InputError("give input_ids or inputs_embeds, and not both")
        config, table = self.config, self.get_input_embeddings()
        # Looked up once, since each lookup makes a gradient as large as the whole table.
        words = table(input_ids) if inputs_embeds is None else inputs_embeds
        encoded = Encoded(widened(words, config.hidden_size))
        if config.encoder_mode != "static":
            inputs = {
                "inputs_embeds": words
                if self.marks is None
                else words + self.marks(match_marks, words.shape[1]).to(words),
                "attention_mask": words.new_ones(words.shape[:2]).long() if attention_mask is None else attention_mask,
                "token_type_ids": token_type_ids,
                "position_ids": self._position_ids(input_ids),
            }
            given = {name: value for name, value in inputs.items() if value is not None}
            encoded = run_encoder(getattr(self, self.base_model_prefix), config, given, outputs, self.training)
        if config.is_verifier:
            return encoded
        first_token = encoded.states[:, :1]
        if graph_nodes is None:
            return encoded._replace(states=first_token)
        pieces = widened(words, config.hidden_size) if config.variant_spec.has_static_nodes else encoded.states
        nodes = average_wordpieces(pieces, graph_nodes.to(pieces.device))
        if graph_concepts is not None and graph_concepts.numel() and config.unaligned_nodes == "concept":
            concepts = average_concepts(table, graph_concepts, nodes.shape[1])
            nodes = nodes + widened(concepts, config.hidden_size).to(nodes.device)
        return encoded._replace(states=torch.cat([first_token, nodes.to(first_token.device)], dim=1))

    def _position_ids(self, input_ids: Tensor | None) -> Tensor | None:
        return None

    def pool_parser_states(self, text_characters: Tensor | None) -> Tensor:
        """The hidden variant's vector for each text: [batch, text, the parser's hidden size]."""
        if self.parser is None:
            raise InputError("the hidden variant reads a parser's states: call model.set_parser(load_parser('dm'))")
        if text_characters is None:
            raise InputError(_NO_TEXT)
        texts = [
            "".join(chr(character) for character, owner in row if owner == side)
            for row in text_characters.tolist()
            for side in range(self.config.num_texts)
        ]
        return self.parser.pool(texts).unflatten(0, (-1, self.config.num_texts))

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        config = self.config
        if config.num_labels == 1 or config.problem_type in ("regression", "multi_label_classification"):
            labels = labels.float().view_as(logits)
        return ForSequenceClassificationLoss(labels, logits.float(), config)


class RobertaForSemanticGraphClassification(SemanticGraphForSequenceClassification, RobertaPreTrainedModel):
    """The same model over RoBERTa or XLM-R, with a flat config and the weights' names of RoBERTa's own classes."""

    config: SemanticGraphConfig
    config_class = SemanticGraphConfig
    base_model_prefix = "roberta"

    def _build_backbone(self) -> nn.Module:
        return RobertaModel(self.config, add_pooling_layer=False)

    def _position_ids(self, input_ids: Tensor | None) -> Tensor | None:
        """RoBERTa gives padding no position, wherever it stands."""
        if input_ids is None:
            return None
        return self.roberta.embeddings.create_position_ids_from_input_ids(input_ids, self.config.pad_token_id)


def _predicting_heads(config: SiftConfigBase) -> list[str]:
    """Our heads whose logits add up to the prediction, with those of a stock head if the encoder has one."""
    head, is_plain = config.variant_spec.head, config.has_plain_classifier
    if config.is_judge and config.has_matcher:
        return [head, Matcher.attribute]
    if config.has_stock_head:
        return [] if is_plain and (config.encoder_mode == "finetune" or config.is_verifier) else [head]
    return [PlainHead.attribute, head] if config.keeps_head and not is_plain else [head]


def model_class_for(config: SiftConfigBase) -> type[SemanticGraphForSequenceClassification]:
    is_roberta = config.model_type == SemanticGraphConfig.model_type
    return RobertaForSemanticGraphClassification if is_roberta else SemanticGraphForSequenceClassification


def _or_default(given: bool | None, default: bool) -> bool:
    return default if given is None else given


SemanticGraphForSequenceClassification.register_for_auto_class("AutoModel")
