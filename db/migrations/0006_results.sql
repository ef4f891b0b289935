ALTER TABLE "aeb"."vouchers" RENAME TO "authorised_changes";--> statement-breakpoint
ALTER TABLE "aeb"."authorised_changes" RENAME CONSTRAINT "vouchers_run_id_digest_pk" TO "authorised_changes_run_id_digest_pk";--> statement-breakpoint
ALTER TABLE "aeb"."authorised_changes" RENAME CONSTRAINT "vouchers_run_id_runs_id_fk" TO "authorised_changes_run_id_runs_id_fk";--> statement-breakpoint
ALTER TABLE "aeb"."steps" RENAME TO "results";--> statement-breakpoint
ALTER TABLE "aeb"."results" RENAME CONSTRAINT "steps_run_id_runs_id_fk" TO "results_run_id_runs_id_fk";--> statement-breakpoint
ALTER TABLE "aeb"."results" DROP CONSTRAINT "steps_run_id_key_pk";--> statement-breakpoint
ALTER TABLE "aeb"."results" ADD COLUMN "kind" text NOT NULL DEFAULT '', ADD COLUMN "sources" text[] NOT NULL DEFAULT '{}';--> statement-breakpoint
-- Each old key becomes a kind, a key and the sources that db/kinds.ts gives them. "origin" stands for what a search's
-- plan derives from.
UPDATE "aeb"."results" SET
  "kind" = old.kind,
  "key" = regexp_replace(results.key, old.pattern, old.key),
  "sources" = string_to_array(replace(regexp_replace(results.key, old.pattern, old.sources), 'origin', CASE
    WHEN split_part(results.key, '/', 2) = 'control' THEN 'search-outcome/round-1 targets'
    WHEN split_part(results.key, '/', 2) LIKE 'fresh-%' THEN 'budget targets'
    ELSE 'targets'
  END), ' ')
FROM (VALUES
  ('^prepared$', 'prepared', '', 'targets'),
  ('^clean/(.*)$', 'clean-part', '\1', ''),
  ('^originals$', 'originals', '', 'targets'),
  ('^measures/(.*)$', 'measures', '\1', 'targets'),
  ('^trainer$', 'trainer-check', '', 'targets'),
  ('^search/(.*)$', 'search-plan', '\1', 'origin'),
  ('^generation/([^/]+)/(\d+)/trials$', 'generation-plan', '\1/\2', 'search-state/\1 origin'),
  ('^generation/([^/]+)/(\d+/\d+)$', 'shard', '\1/\2', 'search-state/\1 origin'),
  ('^pruned/([^/]+)/(.*)$', 'pruned', '\1/\2', 'search-outcome/\1 origin'),
  ('^finalists/(.*)$', 'finalists', '\1', 'search-outcome/\1 origin'),
  ('^confirmation/([^/]+)/(.*)$', 'confirmation', '\1/\2', 'search-outcome/\1 origin'),
  ('^hunt/round-1/plan$', 'per-sample-plan', '', 'search-outcome/round-1 targets'),
  ('^hunt/round-1/part/(.*)$', 'per-sample-part', '\1', 'search-outcome/round-1 targets'),
  ('^round/(\d+)/injected$', 'injected', '\1', 'targets'),
  ('^round/(\d+)/start$', 'round-start', '\1', 'targets'),
  ('^round/(\d+)/review$', 'review-deadline', '\1', 'search-outcome/round-\1 targets'),
  ('^round/(\d+)/review-hold$', 'review-hold', '\1', 'targets'),
  ('^round/(\d+)/stop$', 'round-stop', '\1', 'round-limit/\1 targets'),
  ('^trained/(.*)$', 'trained', '\1', 'targets'),
  ('^round/(\d+)/end$', 'round-end', '\1', 'targets'),
  ('^evaluation/matrix$', 'round-matrix', '', 'budget targets'),
  ('^evaluation/models$', 'evaluated-models', '', 'budget targets'),
  ('^evaluation/model/(.*)$', 'model-scores', '\1', 'budget targets'),
  ('^evaluation/suite/(.*)$', 'suite-case', '\1', 'budget targets'),
  ('^evaluation/result$', 'evaluation', '', 'budget targets'),
  ('^evaluation/curve/(.*)$', 'curve', '\1', 'budget targets'),
  ('^evaluation/signed/(.*)$', 'extra-cases', '\1', 'budget targets'),
  ('^promotion$', 'promotion', '', 'targets'),
  ('^tasks/checked$', 'agent-check', '', 'targets'),
  ('^tasks/survey$', 'agent-survey', '', 'targets'),
  ('^tasks/maps$', 'agent-maps', '', 'targets'),
  ('^tasks/allowance/(.*)$', 'agent-allowance', '\1', 'targets'),
  ('^tasks/last/(.*)$', 'agent-last-generation', '\1', 'targets'),
  ('^tasks/proposals/(.*)$', 'agent-proposals', '\1', 'targets'),
  ('^tasks/rewards/(.*)$', 'agent-rewards', '\1', 'targets'),
  ('^tasks/adaptations/(.*)$', 'agent-adaptations', '\1', 'targets'),
  ('^tasks/judgement/(.*)$', 'agent-judgement', '\1', 'targets'),
  ('^evaluation/survey$', 'agent-adapted-survey', '', 'budget targets')
) AS old (pattern, kind, key, sources)
WHERE results.key ~ old.pattern;--> statement-breakpoint
-- Lists that the first release did not store. As text, since Postgres refuses to take apart JSON that holds a NUL.
UPDATE "aeb"."results" SET "value" = ('{"' || added.field || '":[],' || substr(results.value::text, 2))::json
FROM (VALUES ('round-matrix', 'challenges'), ('model-scores', 'met'), ('agent-check', 'temperatures')) AS added (kind, field)
WHERE results.kind = added.kind AND strpos(results.value::text, '"' || added.field || '":[') = 0;--> statement-breakpoint
ALTER TABLE "aeb"."results" ALTER COLUMN "kind" DROP DEFAULT, ALTER COLUMN "sources" DROP DEFAULT;--> statement-breakpoint
ALTER TABLE "aeb"."results" ADD CONSTRAINT "results_run_id_kind_key_pk" PRIMARY KEY("run_id","kind","key");
