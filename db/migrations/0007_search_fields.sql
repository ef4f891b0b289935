-- The fields of a search get plain names. The JSON is changed as text, since Postgres refuses to take apart JSON that
-- holds a NUL. Each pattern takes in a neighbour, so that no operator, parameter or column of the user's can match.
UPDATE "aeb"."searches" SET "state" = regexp_replace(regexp_replace(
	replace(replace(replace(replace("state"::text,
		'"tally":{"samples":', '"counts":{"samples":'),
		'],"pressure":', '],"confidenceLost":'),
		'"trace":{"scores":', '"blocks":{"scores":'),
		'"memory":{"observations":', '"surrogateData":{"observations":'),
	'("softness":[^,]+),"ledger":\{', '\1,"operatorStats":{'),
	'(\}\},"value":[^,]+),"standing":', '\1,"score":', 'g')::json;
--> statement-breakpoint
UPDATE "aeb"."results" SET "value" = regexp_replace(
	replace(replace(replace(replace("value"::text,
		'"tally":{"samples":', '"counts":{"samples":'),
		'],"pressure":', '],"confidenceLost":'),
		'],"ledger":{', '],"operatorStats":{'),
		'"flip":{"way":{', '"flip":{"change":{'),
	'(\}\},"value":[^,]+),"standing":', '\1,"score":', 'g')::json
WHERE "kind" IN ('shard', 'per-sample-plan', 'per-sample-part');
--> statement-breakpoint
UPDATE "aeb"."results" SET "value" = replace("value"::text, '{"order":{"family":', '{"spec":{"family":')::json
WHERE "kind" IN ('agent-survey', 'confirmation', 'agent-judgement', 'agent-adapted-survey');
