CREATE TABLE "aeb"."changes" (
	"run_id" text NOT NULL,
	"id" text NOT NULL,
	"position" bigserial NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"kind" text NOT NULL,
	"description" json NOT NULL,
	CONSTRAINT "changes_run_id_id_pk" PRIMARY KEY("run_id","id")
);
--> statement-breakpoint
CREATE TABLE "aeb"."reviews" (
	"run_id" text NOT NULL,
	"challenge" text NOT NULL,
	"decision" text NOT NULL,
	"recipe" json NOT NULL,
	"description" json NOT NULL,
	CONSTRAINT "reviews_run_id_challenge_pk" PRIMARY KEY("run_id","challenge")
);
--> statement-breakpoint
ALTER TABLE "aeb"."changes" ADD CONSTRAINT "changes_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."reviews" ADD CONSTRAINT "reviews_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;