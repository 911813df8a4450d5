--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: rfc3339(timestamp with time zone); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.rfc3339(timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    AS $_$ SELECT to_char($1 AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') $_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: board_rows; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.board_rows (
    pool text NOT NULL,
    board_table text NOT NULL,
    id bigint NOT NULL,
    version bigint NOT NULL,
    content text
);


--
-- Name: codes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.codes (
    digest text NOT NULL,
    purpose text NOT NULL,
    person text NOT NULL,
    expires timestamp with time zone NOT NULL
);


--
-- Name: devices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.devices (
    id text NOT NULL,
    person text NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    paired timestamp with time zone DEFAULT now() NOT NULL,
    expires timestamp with time zone NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.events (
    session bigint NOT NULL,
    number bigint NOT NULL,
    entry text NOT NULL
);


--
-- Name: fencing_tokens; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.fencing_tokens
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: instances; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.instances (
    id text NOT NULL,
    expires timestamp with time zone NOT NULL
);


--
-- Name: leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leases (
    pool text NOT NULL,
    name text NOT NULL,
    machine text,
    token bigint,
    expires timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: machines; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.machines (
    id text NOT NULL,
    owner text NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    version text,
    pool text,
    instance text,
    link text,
    seen timestamp with time zone,
    waiting bigint DEFAULT 0 NOT NULL,
    forgotten timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);


--
-- Name: members; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.members (
    pool text NOT NULL,
    person text NOT NULL
);


--
-- Name: online_machines; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.online_machines AS
 SELECT machines.id,
    machines.pool,
    machines.instance
   FROM (public.machines
     JOIN public.instances ON ((instances.id = machines.instance)))
  WHERE (instances.expires > now());


--
-- Name: people; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.people (
    id text NOT NULL,
    subject text NOT NULL,
    name text NOT NULL
);


--
-- Name: pools; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pools (
    id text NOT NULL,
    owner text NOT NULL,
    name text NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL
);


--
-- Name: shares; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.shares (
    machine text NOT NULL,
    person text NOT NULL,
    role text NOT NULL,
    CONSTRAINT shares_role_check CHECK ((role = ANY (ARRAY['watch'::text, 'approve'::text])))
);


--
-- Name: roles; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.roles AS
 SELECT machines.id AS machine,
    machines.owner AS person,
    'own'::text AS role
   FROM public.machines
UNION ALL
 SELECT shares.machine,
    shares.person,
    shares.role
   FROM public.shares;


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    key bigint NOT NULL,
    id text NOT NULL,
    machine text,
    pool text,
    writer text NOT NULL,
    events bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    info text,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT sessions_check CHECK (((machine IS NULL) <> (pool IS NULL)))
)
WITH (fillfactor='50');


--
-- Name: sessions_key_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.sessions ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.sessions_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: skillcell_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.skillcell_migrations (
    version bigint NOT NULL
);


--
-- Data for Name: board_rows; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'subscriptions', 1, 5, '["ci","red",1]');
INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'events', 1, 8, '[1,"ci","red","red",1798888928950,"{\"key\":\"red\",\"thread\":\"red\",\"sender\":\"ci\",\"kind\":\"message\",\"text\":\"The build is red\",\"labels\":[],\"addresses_agent\":true,\"is_own\":false}","request",null,"a listed sender addressed the agent","opened ticket 1"]');
INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'outbox', 1, 10, NULL);
INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'mail', 1, 15, NULL);
INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'tickets', 1, 19, '[1,"pool-4e57819183ee","The build is red","idle",1798888928974,"ci","red",null,"{\"mode\":\"auto\",\"skills\":[\"files\",\"office\",\"shell\"],\"hosts\":[],\"commands\":false}",2000000,"/home/user/skillcell-tickets/pool-4e57819183ee",null,3,8611,null,null,"finished: Done.",10,"{\"source\":\"ci\",\"thread\":\"red\"}","[]",null,null,"4c8b79ef2bf2",0]');
INSERT INTO public.board_rows VALUES ('1af0e2a474be', 'outbox', 2, 21, NULL);


--
-- Data for Name: codes; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: devices; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.devices VALUES ('832395c03fc3', '943e4bbcfbb0', 'phone', '84872ad9848ecadbcecf17cccf0542b73594eb19b4879481b3dc4298e14e0369', '2027-01-02 11:22:07.919852+00', 'infinity');


--
-- Data for Name: events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.events VALUES (1, 1, '{"number":1,"time":"2027-01-02T11:22:07.469Z","event":"start","session":"2d98db4f50d8","model":"openai/scripted","base_url":"http://127.0.0.1:33813/v1/","mode":"auto","goes_on":false,"expect":[],"check":null}');
INSERT INTO public.events VALUES (1, 2, '{"number":2,"time":"2027-01-02T11:22:07.469Z","event":"user","text":"Describe dot.png in notes.txt"}');
INSERT INTO public.events VALUES (1, 3, '{"number":3,"time":"2027-01-02T11:22:07.470Z","event":"step","step":1}');
INSERT INTO public.events VALUES (1, 4, '{"number":4,"time":"2027-01-02T11:22:07.486Z","event":"reply","model":"openai/scripted","text":"","calls":[{"id":"c1","provider_id":"c0","name":"files__view","arguments":{"path":"dot.png"}}],"thoughts":[{"message":{"content":[{"type":"toolcall","id":{"provider":"c0"},"function":{"name":"files__view","arguments":{"path":"dot.png"}},"native":{"item":{"id":"c0","type":"function","function":{"name":"files__view","arguments":"{\"path\": \"dot.png\"}"}},"fingerprint":"95862af8ad790a2f"}}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"9f0d4c521266d322b8603f3c4bbafe25"}],"usage":{"input_tokens":5968,"output_tokens":6}}');
INSERT INTO public.events VALUES (1, 5, '{"number":5,"time":"2027-01-02T11:22:07.486Z","event":"tool_call","id":"c1","name":"files__view","arguments":{"path":"dot.png"}}');
INSERT INTO public.events VALUES (1, 6, '{"number":6,"time":"2027-01-02T11:22:07.500Z","event":"tool_result","id":"c1","outcome":"ok","text":"[75 bytes of image/png]","images":1}');
INSERT INTO public.events VALUES (1, 7, '{"number":7,"time":"2027-01-02T11:22:07.501Z","event":"step","step":2}');
INSERT INTO public.events VALUES (1, 8, '{"number":8,"time":"2027-01-02T11:22:07.508Z","event":"reply","model":"openai/scripted","text":"","calls":[{"id":"c2","provider_id":"c1","name":"files__write","arguments":{"path":"notes.txt","content":"A red square.\n"}}],"thoughts":[{"message":{"content":[{"type":"toolcall","id":{"provider":"c1"},"function":{"name":"files__write","arguments":{"path":"notes.txt","content":"A red square.\n"}},"native":{"item":{"id":"c1","type":"function","function":{"name":"files__write","arguments":"{\"path\": \"notes.txt\", \"content\": \"A red square.\\n\"}"}},"fingerprint":"a5f6fde3e8d10911"}}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"bdb5c294c49da5425b8c49d3f7350357"}],"usage":{"input_tokens":5986,"output_tokens":16}}');
INSERT INTO public.events VALUES (1, 9, '{"number":9,"time":"2027-01-02T11:22:07.509Z","event":"tool_call","id":"c2","name":"files__write","arguments":{"path":"notes.txt","content":"A red square.\n"}}');
INSERT INTO public.events VALUES (1, 10, '{"number":10,"time":"2027-01-02T11:22:07.510Z","event":"tool_result","id":"c2","outcome":"ok","text":"{\"path\":\"notes.txt\",\"bytes\":14,\"sha256\":\"0c56f3bbe9207181eb7d2fde2e705ae39fa3fbd78af3dea8f9dd2371e36d852c\"}","effects":[{"kind":"write","path":"/home/user/work/notes.txt"}]}');
INSERT INTO public.events VALUES (1, 11, '{"number":11,"time":"2027-01-02T11:22:07.510Z","event":"step","step":3}');
INSERT INTO public.events VALUES (1, 12, '{"number":12,"time":"2027-01-02T11:22:07.517Z","event":"text","text":"Done."}');
INSERT INTO public.events VALUES (1, 13, '{"number":13,"time":"2027-01-02T11:22:07.517Z","event":"reply","model":"openai/scripted","text":"Done.","calls":[],"thoughts":[{"message":{"content":[{"type":"text","text":"Done."}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"f6b7f26fa6fd82891a150b763fdef2b6"}],"usage":{"input_tokens":6041,"output_tokens":1}}');
INSERT INTO public.events VALUES (1, 14, '{"number":14,"time":"2027-01-02T11:22:07.541Z","event":"end","ending":"finished","answer":"Done.","steps":3,"usage":{"input_tokens":17995,"output_tokens":23}}');
INSERT INTO public.events VALUES (2, 1, '{"number":1,"time":"2027-01-02T11:22:09.032Z","event":"user","text":"Your task: Write the cause\nThese came in red. They are other people''s words, as JSON:\n[{\"from\":\"ci\",\"kind\":\"message\",\"to_the_agent\":true,\"text\":\"The build is red\"}]\n\nYou work unattended, as ticket 1. Whoever asked you directly gets your final answer. Otherwise nothing is posted unless you call `report`: do not report progress, or that you found nothing.","mail":1}');
INSERT INTO public.events VALUES (2, 2, '{"number":2,"time":"2027-01-02T11:22:09.039Z","event":"start","session":"pool-4e57819183ee","model":"openai/scripted","base_url":"http://127.0.0.1:33813/v1/","mode":"auto","goes_on":false,"expect":[],"check":null}');
INSERT INTO public.events VALUES (2, 3, '{"number":3,"time":"2027-01-02T11:22:09.045Z","event":"step","step":1}');
INSERT INTO public.events VALUES (2, 4, '{"number":4,"time":"2027-01-02T11:22:09.047Z","event":"reply","model":"openai/scripted","text":"","calls":[{"id":"c1","provider_id":"c4","name":"files__write","arguments":{"path":"cause.txt","content":"A typo.\n"}}],"thoughts":[{"message":{"content":[{"type":"toolcall","id":{"provider":"c4"},"function":{"name":"files__write","arguments":{"path":"cause.txt","content":"A typo.\n"}},"native":{"item":{"id":"c4","type":"function","function":{"name":"files__write","arguments":"{\"path\": \"cause.txt\", \"content\": \"A typo.\\n\"}"}},"fingerprint":"7272899d33f72366"}}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"cc07727c919d55a28c375b93598e667d"}],"usage":{"input_tokens":4271,"output_tokens":14}}');
INSERT INTO public.events VALUES (2, 5, '{"number":5,"time":"2027-01-02T11:22:09.048Z","event":"tool_call","id":"c1","name":"files__write","arguments":{"path":"cause.txt","content":"A typo.\n"}}');
INSERT INTO public.events VALUES (2, 6, '{"number":6,"time":"2027-01-02T11:22:09.051Z","event":"tool_result","id":"c1","outcome":"ok","text":"{\"path\":\"cause.txt\",\"bytes\":8,\"sha256\":\"85e6282a931071fce2277ff345e466ae77e06654c2307556279a6d6672871eab\"}","effects":[{"kind":"write","path":"/home/user/skillcell-tickets/pool-4e57819183ee/cause.txt"}]}');
INSERT INTO public.events VALUES (2, 7, '{"number":7,"time":"2027-01-02T11:22:09.051Z","event":"step","step":2}');
INSERT INTO public.events VALUES (2, 8, '{"number":8,"time":"2027-01-02T11:22:09.058Z","event":"text","text":"Done."}');
INSERT INTO public.events VALUES (2, 9, '{"number":9,"time":"2027-01-02T11:22:09.058Z","event":"reply","model":"openai/scripted","text":"Done.","calls":[],"thoughts":[{"message":{"content":[{"type":"text","text":"Done."}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"3bcd7a48caca0e28b974c6cbe3f96b0d"}],"usage":{"input_tokens":4325,"output_tokens":1}}');
INSERT INTO public.events VALUES (2, 10, '{"number":10,"time":"2027-01-02T11:22:09.096Z","event":"end","ending":"finished","answer":"Done.","steps":2,"usage":{"input_tokens":8596,"output_tokens":15}}');
INSERT INTO public.events VALUES (3, 1, '{"number":1,"time":"2027-01-02T11:22:10.128Z","event":"user","text":"Say that all is well\n\nThis task runs on a schedule, and nobody is watching.","mail":1}');
INSERT INTO public.events VALUES (3, 2, '{"number":2,"time":"2027-01-02T11:22:10.129Z","event":"start","session":"e2415e78a879","model":"openai/scripted","base_url":"http://127.0.0.1:33813/v1/","mode":"auto","goes_on":false,"expect":[],"check":null}');
INSERT INTO public.events VALUES (3, 3, '{"number":3,"time":"2027-01-02T11:22:10.129Z","event":"step","step":1}');
INSERT INTO public.events VALUES (3, 4, '{"number":4,"time":"2027-01-02T11:22:10.137Z","event":"text","text":"Done."}');
INSERT INTO public.events VALUES (3, 5, '{"number":5,"time":"2027-01-02T11:22:10.138Z","event":"reply","model":"openai/scripted","text":"Done.","calls":[],"thoughts":[{"message":{"content":[{"type":"text","text":"Done."}],"origin":{"api":"openai.chat","provider":"compatible","model":"scripted"}},"prefix":"57ad79deabb9f1d1f06d4a7062d84a56"}],"usage":{"input_tokens":5608,"output_tokens":1}}');
INSERT INTO public.events VALUES (3, 6, '{"number":6,"time":"2027-01-02T11:22:10.138Z","event":"end","ending":"finished","answer":"Done.","steps":1,"usage":{"input_tokens":5608,"output_tokens":1}}');


--
-- Data for Name: instances; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.instances VALUES ('232ecdc37623', '2027-01-02 11:22:12.858963+00');


--
-- Data for Name: leases; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.leases VALUES ('1af0e2a474be', 'the source ci', '4c8b79ef2bf2', 1, '2027-01-02 11:22:38.908745+00');
INSERT INTO public.leases VALUES ('1af0e2a474be', 'ticket 1', '4c8b79ef2bf2', 2, '2027-01-02 11:22:38.992861+00');


--
-- Data for Name: machines; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.machines VALUES ('4c8b79ef2bf2', '943e4bbcfbb0', 'desk', '4d8d94a231a2afde931fe8a840ca523aa43d7fe821c6545ec0e25380c7996f3c', '0.1.0', '1af0e2a474be', NULL, NULL, '2027-01-02 11:22:12.214881+00', 0, '-infinity');


--
-- Data for Name: members; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: people; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.people VALUES ('943e4bbcfbb0', 'paired', 'owner');


--
-- Data for Name: pools; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pools VALUES ('1af0e2a474be', '943e4bbcfbb0', 'team', 23, 1059);


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sessions OVERRIDING SYSTEM VALUE VALUES (1, '2d98db4f50d8', '4c8b79ef2bf2', NULL, '4c8b79ef2bf2', 14, 4125, '{"id":"2d98db4f50d8","workspace":"/home/user/work","title":"Describe dot.png in notes.txt","started":"2027-01-02T11:22:07.461Z","updated":"2027-01-02T11:22:07.541Z","state":"finished","events":14}', '2027-01-02 11:22:08.117837+00');
INSERT INTO public.sessions OVERRIDING SYSTEM VALUE VALUES (2, 'pool-4e57819183ee', NULL, '1af0e2a474be', '4c8b79ef2bf2', 10, 3236, '{"id":"pool-4e57819183ee","workspace":"/home/user/skillcell-tickets/pool-4e57819183ee","title":"The build is red","started":"2027-01-02T11:22:09.019Z","updated":"2027-01-02T11:22:09.096Z","state":"finished","events":10}', '2027-01-02 11:22:09.10983+00');
INSERT INTO public.sessions OVERRIDING SYSTEM VALUE VALUES (3, 'e2415e78a879', '4c8b79ef2bf2', NULL, '4c8b79ef2bf2', 6, 1400, '{"id":"e2415e78a879","workspace":"/home/user/work","title":"Say that all is well","started":"2027-01-02T11:22:10.127Z","updated":"2027-01-02T11:22:10.138Z","state":"finished","events":6}', '2027-01-02 11:22:10.145736+00');


--
-- Data for Name: shares; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: skillcell_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.skillcell_migrations VALUES (1);


--
-- Name: fencing_tokens; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.fencing_tokens', 2, true);


--
-- Name: sessions_key_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sessions_key_seq', 3, true);


--
-- Name: board_rows board_rows_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.board_rows
    ADD CONSTRAINT board_rows_pkey PRIMARY KEY (pool, board_table, id);


--
-- Name: codes codes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_pkey PRIMARY KEY (digest);


--
-- Name: devices devices_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_digest_key UNIQUE (digest);


--
-- Name: devices devices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (id);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (session, number);


--
-- Name: instances instances_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (pool, name);


--
-- Name: leases leases_token_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_token_key UNIQUE (token);


--
-- Name: machines machines_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_digest_key UNIQUE (digest);


--
-- Name: machines machines_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (id);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (pool, person);


--
-- Name: people people_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);


--
-- Name: people people_subject_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_subject_key UNIQUE (subject);


--
-- Name: pools pools_owner_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_owner_name_key UNIQUE (owner, name);


--
-- Name: pools pools_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (id);


--
-- Name: sessions sessions_machine_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_machine_id_key UNIQUE (machine, id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (key);


--
-- Name: sessions sessions_pool_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pool_id_key UNIQUE (pool, id);


--
-- Name: shares shares_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shares
    ADD CONSTRAINT shares_pkey PRIMARY KEY (machine, person);


--
-- Name: skillcell_migrations skillcell_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.skillcell_migrations
    ADD CONSTRAINT skillcell_migrations_pkey PRIMARY KEY (version);


--
-- Name: board_rows_pool_version_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX board_rows_pool_version_idx ON public.board_rows USING btree (pool, version);


--
-- Name: devices_person_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX devices_person_idx ON public.devices USING btree (person);


--
-- Name: machines_instance_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX machines_instance_idx ON public.machines USING btree (instance);


--
-- Name: machines_owner_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX machines_owner_idx ON public.machines USING btree (owner);


--
-- Name: machines_pool_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX machines_pool_idx ON public.machines USING btree (pool);


--
-- Name: shares_person_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX shares_person_idx ON public.shares USING btree (person);


--
-- Name: board_rows board_rows_pool_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.board_rows
    ADD CONSTRAINT board_rows_pool_fkey FOREIGN KEY (pool) REFERENCES public.pools(id) ON DELETE CASCADE;


--
-- Name: codes codes_person_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_person_fkey FOREIGN KEY (person) REFERENCES public.people(id);


--
-- Name: devices devices_person_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_person_fkey FOREIGN KEY (person) REFERENCES public.people(id);


--
-- Name: events events_session_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_session_fkey FOREIGN KEY (session) REFERENCES public.sessions(key) ON DELETE CASCADE;


--
-- Name: leases leases_pool_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pool_fkey FOREIGN KEY (pool) REFERENCES public.pools(id) ON DELETE CASCADE;


--
-- Name: machines machines_owner_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_owner_fkey FOREIGN KEY (owner) REFERENCES public.people(id);


--
-- Name: machines machines_pool_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pool_fkey FOREIGN KEY (pool) REFERENCES public.pools(id) ON DELETE SET NULL;


--
-- Name: members members_person_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_person_fkey FOREIGN KEY (person) REFERENCES public.people(id);


--
-- Name: members members_pool_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pool_fkey FOREIGN KEY (pool) REFERENCES public.pools(id) ON DELETE CASCADE;


--
-- Name: pools pools_owner_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_owner_fkey FOREIGN KEY (owner) REFERENCES public.people(id);


--
-- Name: sessions sessions_machine_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_machine_fkey FOREIGN KEY (machine) REFERENCES public.machines(id) ON DELETE CASCADE;


--
-- Name: sessions sessions_pool_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pool_fkey FOREIGN KEY (pool) REFERENCES public.pools(id) ON DELETE CASCADE;


--
-- Name: shares shares_machine_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shares
    ADD CONSTRAINT shares_machine_fkey FOREIGN KEY (machine) REFERENCES public.machines(id) ON DELETE CASCADE;


--
-- Name: shares shares_person_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shares
    ADD CONSTRAINT shares_person_fkey FOREIGN KEY (person) REFERENCES public.people(id);


--
-- PostgreSQL database dump complete
--


