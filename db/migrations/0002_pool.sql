CREATE TABLE "aeb"."compressions" (
	"id" text NOT NULL,
	"key" text NOT NULL,
	"value" json NOT NULL,
	CONSTRAINT "compressions_id_key_pk" PRIMARY KEY("id","key")
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_embeddings" (
	"key" text PRIMARY KEY NOT NULL,
	"vector" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_queries" (
	"name" text PRIMARY KEY NOT NULL,
	"query" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_results" (
	"source" text NOT NULL,
	"model" text NOT NULL,
	"positions" integer[] NOT NULL,
	"results" double precision[] NOT NULL,
	CONSTRAINT "pool_results_source_model_pk" PRIMARY KEY("source","model")
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_samples" (
	"source" text NOT NULL,
	"position" integer NOT NULL,
	"name" text NOT NULL,
	"text" text,
	"tags" text[] NOT NULL,
	CONSTRAINT "pool_samples_source_position_pk" PRIMARY KEY("source","position")
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_sources" (
	"name" text PRIMARY KEY NOT NULL,
	"scale" json NOT NULL,
	"files" text[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "aeb"."pool_votes" (
	"source" text NOT NULL,
	"key" text NOT NULL,
	"position" integer NOT NULL,
	"left_model" text NOT NULL,
	"right_model" text NOT NULL,
	"outcome" double precision NOT NULL,
	"voter" text,
	"epsilon" double precision,
	CONSTRAINT "pool_votes_source_key_pk" PRIMARY KEY("source","key")
);
--> statement-breakpoint
ALTER TABLE "aeb"."pool_results" ADD CONSTRAINT "pool_results_source_pool_sources_name_fk" FOREIGN KEY ("source") REFERENCES "aeb"."pool_sources"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."pool_samples" ADD CONSTRAINT "pool_samples_source_pool_sources_name_fk" FOREIGN KEY ("source") REFERENCES "aeb"."pool_sources"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "aeb"."pool_votes" ADD CONSTRAINT "pool_votes_source_pool_sources_name_fk" FOREIGN KEY ("source") REFERENCES "aeb"."pool_sources"("name") ON DELETE cascade ON UPDATE no action;