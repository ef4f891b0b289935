# Run it in this folder with: lm_eval --include_path . --tasks aeb --apply_chat_template --model ...
task: aeb
dataset_path: json
dataset_kwargs:
  data_files:
    test: samples.jsonl
test_split: test
output_type: generate_until
doc_to_text: "{{input}}"
doc_to_target: "{{target}}"
generation_kwargs:
  until: []
  max_gen_toks: 1024
  do_sample: false
process_results: !function aeb_answers.process_results
metric_list:
  - metric: exact_match
    aggregation: mean
    higher_is_better: true
metadata:
  version: 1
