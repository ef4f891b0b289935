CREATE TABLE "aeb"."vouchers" (
	"run_id" text NOT NULL,
	"digest" text NOT NULL,
	CONSTRAINT "vouchers_run_id_digest_pk" PRIMARY KEY("run_id","digest")
);
--> statement-breakpoint
ALTER TABLE "aeb"."runs" ADD COLUMN "progress_at" timestamp with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "aeb"."runs" ADD COLUMN "temporal" json;--> statement-breakpoint
ALTER TABLE "aeb"."runs" ADD COLUMN "interrupted_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "aeb"."vouchers" ADD CONSTRAINT "vouchers_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "aeb"."runs"("id") ON DELETE cascade ON UPDATE no action;