-- A config has no `harden.consistency` and no `harden.averaging`. The JSON is changed as text, since Postgres refuses to
-- take apart JSON that holds a NUL. The pattern takes in both neighbours, so that nothing of the user's can match.
UPDATE "aeb"."runs" SET "request" = regexp_replace("request"::text,
	'("views":\d+),"consistency":[^,]+(,"distillation":[^,]+)?,"averaging":[^,]+(,"anchor":)', '\1\2\3')::json;
--> statement-breakpoint
UPDATE "aeb"."schedules" SET "request" = regexp_replace("request"::text,
	'("views":\d+),"consistency":[^,]+(,"distillation":[^,]+)?,"averaging":[^,]+(,"anchor":)', '\1\2\3')::json;
