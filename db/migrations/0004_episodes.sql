CREATE TABLE "aeb"."episodes" (
	"run_id" text NOT NULL,
	"key" text NOT NULL,
	"solver" text NOT NULL,
	"outcome" text,
	"calls" integer NOT NULL,
	"tokens" bigint NOT NULL,
	"played" json NOT NULL,
	CONSTRAINT "episodes_run_id_key_pk" PRIMARY KEY("run_id","key")
);
--> statement-breakpoint
CREATE TABLE "aeb"."replies" (
	"run_id" text NOT NULL,
	"episode" text NOT NULL,
	"seat" text NOT NULL,
	"answer" json NOT NULL,
	CONSTRAINT "replies_run_id_episode_seat_pk" PRIMARY KEY("run_id","episode","seat")
);
--> statement-breakpoint
ALTER TABLE "aeb"."episodes" ADD CONSTRAINT "episodes_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."replies" ADD CONSTRAINT "replies_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;