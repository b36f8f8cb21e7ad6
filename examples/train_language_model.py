"""Trains a small language model on puzzles, on the CPU: first on right answers, and then by GRPO on c4env's reward.

    pip install trl
    python examples/train_language_model.py --bf16    # leave --bf16 out unless the processor has instructions for it

It diagnoses the model before training and after each stage, on positions that are not among its puzzles.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas
import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import c4env
import c4train
from c4env.player.source import DataFile, Source
from c4env.text import Reply

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Training time goes by the prompt's length, so this one leaves the rules out.
STYLE = "Connect Four, from the bottom up:\n{columns}\nYou are {side}. Answer with a column's number."
SKILLS = ["take-win", "block"]
FROZEN_LAYERS = 15  # of 30, which saves a third of the time
REPLY_TOKENS = 4

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--out", type=Path, default=Path("runs/language-model"))
parser.add_argument("--supervised", type=int, default=5600, help="puzzles whose answer it is shown")
parser.add_argument("--steps", type=int, default=60, help="of GRPO, each with 4 replies to each of 4 puzzles")
parser.add_argument("--sample", type=int, default=800, help="puzzles in a diagnosis")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--bf16", action="store_true")
options = parser.parse_args()

set_seed(options.seed)
options.out.mkdir(parents=True)
file, count = options.out / "puzzles.jsonl", options.supervised + 4 * options.steps
made = c4train.draw_positions(file, count=-(-count // len(SKILLS)), skills=SKILLS, style=STYLE, seed=options.seed)
puzzles = load_dataset("json", data_files=str(file), split="train")
puzzles = puzzles.map(lambda puzzle: {"prompt": [{"role": "user", "content": puzzle["prompt"]}]})

tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
# On a CPU, eager attention is the quicker.
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, attn_implementation="eager")
for part in (model.model.embed_tokens, model.model.layers[:FROZEN_LAYERS]):
    part.requires_grad_(False)


def smollm(prompts):
    """The model's likeliest reply to each prompt."""
    replies = []
    for start in range(0, len(prompts), 16):
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts[start : start + 16]]
        batch = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=options.bf16):
            tokens = model.eval().generate(**batch, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True)
        for row in tokens[:, batch["input_ids"].shape[1] :]:
            replies.append(Reply(tokenizer.decode(row, skip_special_tokens=True), tokenizer.eos_token_id not in row))
    return replies


def diagnosis(complete):
    """The player's source says what it has seen, so that those positions are left out."""
    player = c4env.as_text_player(complete, STYLE)
    player.source = Source(data=(DataFile(file.name, solver_scores=True),), seen=made.positions.keys())
    return c4train.diagnose(player, sample=options.sample, seed=options.seed)


def shares(report, figure="right"):
    return pandas.Series({skill.name: getattr(skill, figure) for skill in report.skills})


def measure(stage):
    report = diagnosis(smollm)
    (options.out / f"{stage}.txt").write_text(f"{report}\n", encoding="utf-8")
    print(f"{stage}: {report.usage[0]}", flush=True)
    table[stage] = shares(report)


def with_answer(puzzle):
    best = np.nanargmax(np.array(puzzle["scores"], float))
    return {"completion": [{"role": "assistant", "content": str(best + 1)}]}


def most_central(prompts):
    """What can be done with no regard for the discs."""
    return [next(n for n in "4352617" if not is_full(n, prompt)) for prompt in prompts]


def is_full(number, prompt):
    return any(line.startswith(number) and line.endswith("(full)") for line in prompt.splitlines())


fixed = [diagnosis(lambda prompts, n=n: [n] * len(prompts)) for n in "1234567"]
table = {
    "chance": shares(fixed[0], "by_chance"),
    "best fixed": pandas.concat(map(shares, fixed), axis=1).max(axis=1),
    "most central": shares(diagnosis(most_central)),
}
measure("before")

common = {"output_dir": str(options.out), "use_cpu": True, "bf16": options.bf16, "seed": options.seed}
common |= {"activation_checkpointing": False, "save_strategy": "no", "report_to": "none", "disable_tqdm": True}

# From the untrained model, GRPO learns the form of the answer and then always gives the same column.
if options.supervised:
    config = SFTConfig(**common, num_train_epochs=1, learning_rate=1e-4, warmup_steps=30, logging_steps=50)
    shown = puzzles.take(options.supervised).map(with_answer)
    SFTTrainer(model, config, train_dataset=shown, processing_class=tokenizer).train()
    measure("supervised")

config = GRPOConfig(
    **common,
    max_steps=options.steps,
    learning_rate=1e-5,
    per_device_train_batch_size=16,
    num_generations=4,
    max_completion_length=REPLY_TOKENS,
)
fresh = puzzles.skip(options.supervised)
GRPOTrainer(model, reward_funcs=c4env.text.reward, args=config, train_dataset=fresh, processing_class=tokenizer).train()
measure("grpo")

model.save_pretrained(options.out / "model")
tokenizer.save_pretrained(options.out / "model")
print(f"Right answers in %, on unseen positions:\n{(100 * pandas.DataFrame(table)).round(1)}")
