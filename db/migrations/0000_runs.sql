CREATE SCHEMA "aeb";
--> statement-breakpoint
CREATE TABLE "aeb"."candidates" (
	"run_id" text NOT NULL,
	"search" text NOT NULL,
	"id" text NOT NULL,
	"origin" text NOT NULL,
	"parents" text[] NOT NULL,
	"recipe" json NOT NULL,
	"samples" integer NOT NULL,
	"flip_rate" double precision NOT NULL,
	"mean_fidelity" double precision,
	CONSTRAINT "candidates_run_id_search_id_pk" PRIMARY KEY("run_id","search","id")
);
--> statement-breakpoint
CREATE TABLE "aeb"."champions" (
	"schedule" text NOT NULL,
	"version" integer NOT NULL,
	"run_id" text NOT NULL,
	"target" json NOT NULL,
	"clean_drop" double precision NOT NULL,
	"reason" text NOT NULL,
	"promoted_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "champions_schedule_version_pk" PRIMARY KEY("schedule","version")
);
--> statement-breakpoint
CREATE TABLE "aeb"."generations" (
	"run_id" text NOT NULL,
	"search" text NOT NULL,
	"generation" integer NOT NULL,
	"summary" json NOT NULL,
	CONSTRAINT "generations_run_id_search_generation_pk" PRIMARY KEY("run_id","search","generation")
);
--> statement-breakpoint
CREATE TABLE "aeb"."notes" (
	"run_id" text NOT NULL,
	"key" text NOT NULL,
	"position" bigserial NOT NULL,
	"note" json NOT NULL,
	CONSTRAINT "notes_run_id_key_pk" PRIMARY KEY("run_id","key")
);
--> statement-breakpoint
CREATE TABLE "aeb"."runs" (
	"id" text PRIMARY KEY NOT NULL,
	"schedule" text,
	"status" text NOT NULL,
	"request" json NOT NULL,
	"progress" json NOT NULL,
	"error" json,
	"started_at" timestamp with time zone DEFAULT now() NOT NULL,
	"active_at" timestamp with time zone NOT NULL,
	"ended_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "aeb"."schedules" (
	"name" text PRIMARY KEY NOT NULL,
	"request" json NOT NULL,
	"cron" text NOT NULL,
	"timezone" text NOT NULL,
	"archive" json NOT NULL,
	"champion" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "aeb"."searches" (
	"run_id" text NOT NULL,
	"search" text NOT NULL,
	"generation" integer NOT NULL,
	"queries" bigint NOT NULL,
	"seconds" double precision NOT NULL,
	"state" json NOT NULL,
	CONSTRAINT "searches_run_id_search_pk" PRIMARY KEY("run_id","search")
);
--> statement-breakpoint
CREATE TABLE "aeb"."steps" (
	"run_id" text NOT NULL,
	"key" text NOT NULL,
	"value" json NOT NULL,
	CONSTRAINT "steps_run_id_key_pk" PRIMARY KEY("run_id","key")
);
--> statement-breakpoint
ALTER TABLE "aeb"."candidates" ADD CONSTRAINT "candidates_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."champions" ADD CONSTRAINT "champions_schedule_schedules_name_fk" FOREIGN KEY ("schedule") REFERENCES "aeb"."schedules"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."generations" ADD CONSTRAINT "generations_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."notes" ADD CONSTRAINT "notes_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."searches" ADD CONSTRAINT "searches_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."steps" ADD CONSTRAINT "steps_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "runs_schedule_index" ON "aeb"."runs" USING btree ("schedule");